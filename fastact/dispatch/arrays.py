"""From whatever the caller passes to the plain arrays that a back end takes, and back."""

from functools import partial
from typing import Any

import numpy as np

from fastact.backends import selection
from fastact.backends.cpu.executor import Executor
from fastact.containers import Request, adapter_for
from fastact.dispatch import labels
from fastact.dispatch.devices import INTERFACE, any_on_device, on_device, run_on_device
from fastact.dispatch.plain import has_own_ufuncs, is_ready, plain


def adapt(
    executor: Executor,
    inputs: tuple[Any, ...],
    numbers: tuple[float, ...],
    outs: tuple[Any, ...] | None,
    axis: Any,
) -> Any:
    if any_on_device(inputs, outs):
        return run_on_device(executor, inputs, numbers, outs, axis)
    form = executor.form
    if adapter := adapter_for(*inputs, *outs or ()):
        return Request.of(form, partial(_run, executor, numbers), inputs, outs, axis).through(
            adapter
        )
    if outs is None and has_own_ufuncs(inputs[0]):
        through_ufunc = getattr(executor.origin[0].__self__, "_through_ufunc", None)  # type: ignore[attr-defined]
        if through_ufunc and (result := through_ufunc(executor, inputs, numbers)) is not None:
            return result
    arrays: tuple[Any, ...] = tuple(
        given if is_ready(form, name, given) else plain(name, given)
        for name, given in zip(form.inputs, inputs, strict=True)
    )
    if form.indices:
        arrays = labels.on_host(*arrays)
    if outs is None and not _is_subclass(inputs[0]):
        return executor.run(arrays, numbers, None, axis)
    outs = outs or (None,) * form.outputs
    for out in outs:
        if not isinstance(out, np.ndarray | None):
            raise TypeError(f"out is of type {type(out).__name__}, but must be a NumPy array")
    plain_outs = tuple(None if out is None else plain("out", out) for out in outs)
    results = executor.run(arrays, numbers, plain_outs, axis)
    pairs = zip(results if form.outputs > 1 else (results,), outs, strict=True)
    wrapped = tuple(_like(inputs[0], result) if out is None else out for result, out in pairs)
    return wrapped if form.outputs > 1 else wrapped[0]


def _run(executor: Executor, numbers: Any, inputs: Any, outs: Any, axis: Any) -> Any:
    return executor.run(inputs, numbers, outs, axis)


def backend_for(x: Any) -> str:
    """The back end that a call on this array runs on: "cuda", "numba" or "cython"."""
    return "cuda" if on_device(x) else selection.current().name


def shape_of(name: str, given: Any) -> tuple[int, ...]:
    if not hasattr(type(given), "_activated") and hasattr(given, "shape"):
        return tuple(given.shape)
    return tuple(
        getattr(given, INTERFACE)["shape"] if on_device(given) else plain(name, given).shape
    )


def _is_subclass(given: Any) -> bool:
    return isinstance(given, np.ndarray) and type(given) is not np.ndarray


def _like(x: Any, result: Any) -> Any:
    """A subclass, such as np.matrix or np.memmap, decides what its results are."""
    return x.__array_wrap__(result) if _is_subclass(x) and result.ndim >= x.ndim > 0 else result
