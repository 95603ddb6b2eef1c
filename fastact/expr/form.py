"""A form is one way to call a function, described for any back end."""

import math
from collections.abc import Callable
from typing import NamedTuple

from fastact.expr.graph import Expr

type Results = tuple[Expr, ...]


class Number(NamedTuple):
    """A scalar parameter. Kernels read it at run time, so a new value compiles nothing."""

    name: str
    may_be_zero: bool = True
    may_be_infinite: bool = False
    lowest: float = -math.inf
    highest: float = math.inf
    is_usually_one: bool = False

    def allows(self, value: float) -> bool:
        if value == 0:
            return self.may_be_zero
        return self.lowest <= value <= self.highest and (
            self.may_be_infinite or abs(value) < math.inf
        )

    @property
    def requirement(self) -> str:
        words = ["a number" if self.may_be_infinite else "a finite number"]
        words += ["other than 0"] * (not self.may_be_zero)
        words += [f"from {self.lowest}"] * math.isfinite(self.lowest)
        words += [f"to {self.highest}"] * math.isfinite(self.highest)
        return " ".join(words)


class Form(NamedTuple):
    """A formula from arrays and numbers to a tuple of arrays, all of the first input's type."""

    formula: Callable[..., Results]
    """Takes every input and number by name. An optional input that was left out is None."""
    inputs: tuple[str, ...]
    numbers: tuple[Number, ...] = ()
    outputs: int = 1
    optional: tuple[str, ...] = ("bias",)
    masks: tuple[str, ...] = ()
    """The inputs that hold booleans."""
    indices: tuple[str, ...] = ()
    """The inputs that hold integers, as wide as the type that it computes in."""
    reread: tuple[str, ...] = ()
    """The inputs that it needs after parking a value. It cannot park if one is an output too."""
    has_axis: bool = False
    """Whether the caller names the axes that make the rows."""
    summed_to: str | None = None
    """Or else an input: the axes it broadcasts along make the rows, and sums have its shape."""
    per_row: tuple[str, ...] = ()
    """The inputs that have an element for each row."""
    row_output: int | None = None
    """The output that has."""
    keepdims: bool = False
    """Whether those keep the named axes, at length 1."""

    @property
    def out_names(self) -> tuple[str, ...]:
        return ("out",) if self.outputs == 1 else tuple(f"out[{i}]" for i in range(self.outputs))


def first(count: int, formula: Callable[..., Results]) -> Callable[..., Results]:
    return lambda **given: formula(**given)[:count]
