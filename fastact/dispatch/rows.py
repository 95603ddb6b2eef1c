"""`RowFunction`: a catalogue entry that works along an axis, made callable on arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack, overload

from fastact.catalogue.definition import AlongRows
from fastact.dispatch.parameters import read_number
from fastact.dispatch.public import Public
from fastact.forms.rows import SCALE, row_forms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from fastact.dispatch.types import Axis, Doubles, Floats, Operand, RowOptions, Scalar


class RowFunction(Public):
    """A function of the logits `scale * x + bias` in each row, with its backward pass."""

    def __init__(self, definition: AlongRows) -> None:
        self._publish_as(definition.formula)
        self._definition = definition
        self._value, self._backward, self._backward_from_output = self._executors()

    def _forms(self, variant: Any) -> Any:
        return row_forms(self._definition)

    @overload
    def __call__(self, x: Floats, axis: Axis = -1, **options: Unpack[RowOptions]) -> Floats: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, x: Scalar, axis: Axis = -1, **options: Unpack[RowOptions]) -> np.float64: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, x: ArrayLike, axis: Axis = -1, **options: Unpack[RowOptions]) -> Doubles: ...
    def __call__(
        self,
        x: Operand,
        axis: Axis = -1,
        *,
        scale: float = 1.0,
        bias: Operand | None = None,
        where: Operand | None = None,
        out: Any = None,
    ) -> Any:
        return self._value.run((x, bias, where), (read_number(SCALE, scale),), out, axis)

    @overload
    def backward(
        self, dy: Operand, *, x: Floats, axis: Axis = -1, **options: Unpack[RowOptions]
    ) -> Floats: ...
    @overload
    def backward(
        self, dy: Operand, *, y: Floats, axis: Axis = -1, **options: Unpack[RowOptions]
    ) -> Floats: ...
    @overload
    def backward(
        self,
        dy: Operand,
        *,
        x: Any = None,
        y: Any = None,
        axis: Axis = -1,
        **options: Unpack[RowOptions],
    ) -> Any: ...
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
    ) -> Any:
        """The gradient in `x`, given `dy` and exactly one of the input `x` and the output `y`.

        Pass the `axis`, `scale` and `where` of the forward call, and with `x` its `bias` too.
        """
        self._require_one_source(x, y, bias)
        numbers = (read_number(SCALE, scale),)
        if y is None:
            return self._backward.run((x, bias, where, dy), numbers, out, axis)
        return self._backward_from_output.run((y, where, dy), numbers, out, axis)
