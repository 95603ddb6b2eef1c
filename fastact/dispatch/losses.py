"""The cross-entropies, made callable on arrays."""

from __future__ import annotations

import math
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fastact.backends.common.binder import chosen_axes
from fastact.backends.common.ramp import Ramp
from fastact.catalogue import losses
from fastact.containers import Request, adapter_for
from fastact.dispatch.arrays import shape_of
from fastact.dispatch.labels import read_ignore_index
from fastact.dispatch.parameters import read_number, read_order
from fastact.dispatch.public import Public
from fastact.expr.form import Number
from fastact.forms.losses import sigmoid_loss_forms, softmax_loss_forms

if TYPE_CHECKING:
    from fastact.dispatch.types import Axis, Operand

SMOOTHING = Number("label_smoothing", lowest=0, highest=1)


class SoftmaxCrossEntropy(Public):
    def __init__(self) -> None:
        self._publish_as(losses.softmax_cross_entropy)
        self._labels, self._smoothed_labels, self._probabilities = self._executors()

    def _forms(self, variant: Any) -> Any:
        return softmax_loss_forms()

    def __call__(
        self,
        logits: Operand,
        target: Operand,
        axis: Axis = -1,
        *,
        weight: Operand | None = None,
        label_smoothing: float = 0.0,
        ignore_index: int | None = None,
    ) -> Any:
        return self._run(0, label_smoothing, ignore_index, (logits, target, weight), None, axis)

    def value_and_grad(
        self,
        logits: Operand,
        target: Operand,
        axis: Axis = -1,
        *,
        weight: Operand | None = None,
        label_smoothing: float = 0.0,
        ignore_index: int | None = None,
        out: Any = None,
    ) -> Any:
        """`(loss, dlogits)`. `out` takes `dlogits`, or is a tuple of two. It may be `logits`."""
        inputs = logits, target, weight
        return self._run(1, label_smoothing, ignore_index, inputs, _outs(out, 1), axis)

    def _run(
        self,
        order: int,
        smoothing: Any,
        ignored: Any,
        inputs: tuple[Any, ...],
        out: Any,
        axis: Axis,
    ) -> Any:
        shape, target_shape = shape_of("logits", inputs[0]), shape_of("target", inputs[1])
        if adapter := adapter_for(*inputs, *out or ()):
            if smoothing and np.ma.isMaskedArray(inputs[0]) and inputs[0].mask.any():
                raise ValueError("label_smoothing was given with masked logits, but needs them all")
            forms = self._labels if len(target_shape) < len(shape) else self._probabilities
            again = partial(self._run, order, smoothing, ignored)
            return Request.of(forms[order].form, again, inputs, out, axis).through(adapter)
        row, labels = _row_and_rest(shape, tuple(chosen_axes(axis, len(shape))))
        share, classes = read_number(SMOOTHING, smoothing), math.prod(row)
        numbers = 1 - share, share / max(classes, 1)
        if target_shape == labels != shape:
            inputs = (*inputs, Ramp(0, row), Ramp(classes), read_ignore_index(ignored))
            if share:
                return self._smoothed_labels[order].run(inputs, numbers, out, axis)
            return self._labels[order].run(inputs, (), out, axis)
        if target_shape != shape:
            raise ValueError(
                f"target has shape {target_shape}, "
                f"but must have {labels} for labels or {shape} for probabilities"
            )
        if ignored is not None:
            raise ValueError("ignore_index was given with probabilities, but needs labels")
        return self._probabilities[order].run(inputs, numbers, out, axis)


class SigmoidCrossEntropy(Public):
    def __init__(self) -> None:
        self._publish_as(losses.sigmoid_cross_entropy)
        self._by_order = self._executors()

    def _forms(self, variant: Any) -> Any:
        return sigmoid_loss_forms()

    def __call__(self, logits: Operand, target: Operand, *, weight: Operand | None = None) -> Any:
        return self._by_order[0].run((logits, target, weight), (), None, None)

    def value_and_grad(
        self,
        logits: Operand,
        target: Operand,
        *,
        weight: Operand | None = None,
        order: int = 1,
        out: Any = None,
    ) -> Any:
        """`(loss, dlogits)`, and with `order=2` the Hessian's diagonal.

        `out` takes `dlogits`, or is a tuple with a place for each result. It may be `logits`.
        """
        executor = self._by_order[read_order(order, 2)]
        return executor.run((logits, target, weight), (), _outs(out, order), None)


@lru_cache
def _row_and_rest(shape: tuple[int, ...], axes: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    row = tuple(length if i in axes else 1 for i, length in enumerate(shape))
    return row, tuple(length for i, length in enumerate(shape) if i not in axes)


def _outs(out: Any, order: int) -> Any:
    return out if out is None or isinstance(out, tuple) else (None, out, None)[: order + 1]
