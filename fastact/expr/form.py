"""A form is one way to call a function, described for any back end."""

import math
from collections.abc import Callable
from typing import NamedTuple

from fastact.expr.graph import Expr


class Number(NamedTuple):
    """A scalar parameter. Kernels read it at run time, so a new value compiles nothing."""

    name: str
    may_be_zero: bool = True
    may_be_infinite: bool = False

    def allows(self, value: float) -> bool:
        if value == 0:
            return self.may_be_zero
        return math.isfinite(value) or (self.may_be_infinite and math.isinf(value))

    @property
    def requirement(self) -> str:
        size = "a number" if self.may_be_infinite else "a finite number"
        return size if self.may_be_zero else f"{size} other than 0"


class Form(NamedTuple):
    """A formula from arrays and numbers to a tuple of arrays, all of the first input's type."""

    formula: Callable[..., tuple[Expr, ...]]
    """Takes every input and number by name. An optional input that was left out is None."""
    inputs: tuple[str, ...]
    numbers: tuple[Number, ...] = ()
    outputs: int = 1
    optional: tuple[str, ...] = ("bias",)
    masks: tuple[str, ...] = ()
    """The inputs that hold booleans."""
    has_axis: bool = False
    """Whether the caller names the axes that make the rows."""
    summed_to: str | None = None
    """An input whose shape the last output has. The axes it broadcasts along make the rows."""

    @property
    def out_names(self) -> tuple[str, ...]:
        return ("out",) if self.outputs == 1 else tuple(f"out[{i}]" for i in range(self.outputs))
