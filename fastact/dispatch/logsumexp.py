"""`LogSumExp`: the function along an axis that gives one number for each row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fastact.catalogue import rows
from fastact.dispatch.parameters import read_number
from fastact.dispatch.public import Public
from fastact.forms.rows import SCALE, logsumexp_forms

if TYPE_CHECKING:
    from fastact.dispatch.types import Axis, Operand


class LogSumExp(Public):
    def __init__(self) -> None:
        self._publish_as(rows.logsumexp)
        self._value, self._value_and_grad, self._backward = zip(*self._executors(), strict=True)

    def _forms(self, variant: Any) -> Any:
        return logsumexp_forms(keepdims=False), logsumexp_forms(keepdims=True)

    def __call__(
        self,
        x: Operand,
        axis: Axis = -1,
        *,
        scale: float = 1.0,
        bias: Operand | None = None,
        where: Operand | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Any:
        numbers = (read_number(SCALE, scale),)
        return self._value[bool(keepdims)].run((x, bias, where), numbers, out, axis)

    def value_and_grad(
        self,
        x: Operand,
        axis: Axis = -1,
        *,
        scale: float = 1.0,
        bias: Operand | None = None,
        where: Operand | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Any:
        """The value, and its gradient in `x`. `out` is a tuple of two."""
        numbers = (read_number(SCALE, scale),)
        return self._value_and_grad[bool(keepdims)].run((x, bias, where), numbers, out, axis)

    def backward(
        self,
        dy: Operand,
        *,
        x: Operand | None = None,
        y: Operand | None = None,
        axis: Axis = -1,
        scale: float = 1.0,
        bias: Operand | None = None,
        where: Operand | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Any:
        """The gradient in `x`, given a `dy` for each row and the forward call's arguments."""
        self._require_one_source(x, y, bias)
        if y is not None:
            raise ValueError("y= does not determine the slope of logsumexp: pass the input as x=")
        numbers = (read_number(SCALE, scale),)
        return self._backward[bool(keepdims)].run((x, bias, where, dy), numbers, out, axis)
