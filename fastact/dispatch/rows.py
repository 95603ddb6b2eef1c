"""`RowFunction`: the calls of a function that works along an axis."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cached_property, partial
from math import inf, isfinite
from typing import TYPE_CHECKING, Any, overload

from fastact.dispatch.arrays import executor_for
from fastact.dispatch.parameters import read_number
from fastact.dispatch.public import Floats, Public
from fastact.expr import graph
from fastact.expr.form import Form, Number
from fastact.expr.graph import Expr

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from fastact.backends.cpu.executor import Executor

Axis = int | tuple[int, ...] | None
Formula = Callable[[Expr], Expr]
Backward = Callable[[Expr, Expr], Expr]

_SCALE = Number("scale")


class RowFunction(Public):
    """A function of the logits `scale * x + bias` in each row, with its backward pass."""

    def __init__(self, formula: Formula, backward: Backward, from_output: Backward) -> None:
        super().__init__(formula)
        self._formula, self._backward, self._from_output = formula, backward, from_output

    @property
    def __signature__(self) -> inspect.Signature:
        typed = inspect.signature(self.__call__).parameters.values()
        return inspect.Signature([p.replace(annotation=p.empty) for p in typed])

    # fmt: off
    @overload
    def __call__(self, x: Floats, axis: Axis = -1, **named: Any) -> Floats: ...
    @overload
    def __call__(self, x: ArrayLike, axis: Axis = -1, **named: Any) -> NDArray[np.float64]: ...
    # fmt: on
    def __call__(  # type: ignore[misc]
        self, x: Any, axis: Axis = -1, *, scale: float = 1.0, bias: Any = None, where: Any = None,
        out: Any = None,
    ) -> Any:  # fmt: skip
        return self._value.run((x, bias, where), _numbers(scale), out, axis)

    def backward(
        self, dy: ArrayLike, *, x: Floats | ArrayLike | None = None,
        y: Floats | ArrayLike | None = None, axis: Axis = -1, scale: float = 1.0,
        bias: ArrayLike | None = None, where: ArrayLike | None = None, out: Floats | None = None,
    ) -> Floats:  # fmt: skip
        """The gradient in `x`, given `dy` and exactly one of the input `x` and the output `y`.

        Pass the `axis`, `scale` and `where` of the forward call, and with `x` its `bias` too.
        """
        self._require_one_source(x, y, bias)
        if y is None:
            dx = self._backward_from_x.run((x, bias, where, dy), _numbers(scale), out, axis)
        else:
            dx = self._backward_from_y.run((y, where, dy), _numbers(scale), out, axis)
        return dx  # type: ignore[no-any-return]

    @cached_property
    def _value(self) -> Executor:
        def value(where: Expr | None, **inputs: Any) -> Expr:
            return _masked(self._formula(_masked(_logits(**inputs), where, -inf)), where, 0)

        return _executor(value, "x", "bias", "where")

    @cached_property
    def _backward_from_x(self) -> Executor:
        def dx(dy: Expr, where: Expr | None, scale: Expr, **inputs: Any) -> Expr:
            logits = _masked(_logits(scale=scale, **inputs), where, -inf)
            return _masked(scale * self._backward(dy, logits), where, 0)

        return _executor(dx, "x", "bias", "where", "dy")

    @cached_property
    def _backward_from_y(self) -> Executor:
        def dx(y: Expr, dy: Expr, where: Expr | None, scale: Expr) -> Expr:
            return scale * self._from_output(dy, _masked(y, where, 0))

        return _executor(dx, "y", "where", "dy")


def along_rows(backward: Backward, from_output: Backward) -> Callable[[Formula], RowFunction]:
    """Make a row function from its formula, `backward(dy, logits)` and `from_output(dy, y)`."""
    return partial(RowFunction, backward=backward, from_output=from_output)


def _logits(x: Expr, scale: Expr, bias: Expr | None) -> Expr:
    return scale * x if bias is None else graph.fma(scale, x, bias)


def _masked(values: Expr, mask: Expr | None, fill: float) -> Expr:
    return values if mask is None else graph.where(mask, values, fill)


def _numbers(scale: Any) -> tuple[float]:
    return (scale if type(scale) is float and isfinite(scale) else read_number(_SCALE, scale),)


def _executor(formula: Callable[..., Expr], *inputs: str) -> Executor:
    form = Form(
        lambda **given: (formula(**given),),
        inputs,
        (_SCALE,),
        optional=("bias", "where"),
        masks=("where",),
        has_axis=True,
    )
    return executor_for(form)
