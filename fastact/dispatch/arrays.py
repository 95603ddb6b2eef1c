"""From whatever the caller passes to the plain arrays that a back end takes, and back."""

from typing import Any

import numpy as np

from fastact.backends.cpu.executor import Executor

# Containers with these hold more than np.asarray keeps: a mask, labels, units, a device, a graph.
_PROTOCOLS = ("__cuda_array_interface__", "__array_namespace__", "__dlpack__", "__array_ufunc__")


def adapt(
    executor: Executor,
    inputs: tuple[Any, ...],
    numbers: tuple[float, ...],
    outs: tuple[Any, ...] | None,
    axis: Any,
) -> Any:
    form = executor.form
    arrays = tuple(
        None if given is None and name in form.optional else _plain(name, given)
        for name, given in zip(form.inputs, inputs, strict=True)
    )
    if outs is None and not _is_subclass(inputs[0]):
        return executor.run(arrays, numbers, None, axis)
    outs = outs or (None,) * form.outputs
    for out in outs:
        if not isinstance(out, np.ndarray | None):
            raise TypeError(f"out is of type {type(out).__name__}, but must be a NumPy array")
    plain_outs = tuple(None if out is None else _plain("out", out) for out in outs)
    results = executor.run(arrays, numbers, plain_outs, axis)
    pairs = zip(results if form.outputs > 1 else (results,), outs, strict=True)
    wrapped = tuple(_like(inputs[0], result) if out is None else out for result, out in pairs)
    return wrapped if form.outputs > 1 else wrapped[0]


def _plain(name: str, given: Any) -> np.ndarray:
    kind = type(given)
    if kind is np.ndarray or kind is float or isinstance(given, np.generic):
        return np.asarray(given)
    if given is None or _holds_more(given):
        raise TypeError(
            f"{name} is of type {kind.__name__}, but must be a NumPy array, a list or a number"
        )
    try:
        return np.asarray(float(given) if kind is int else given)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} cannot be made an array: {error}") from None


def _holds_more(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        own_ufuncs = type(given).__array_ufunc__ is not np.ndarray.__array_ufunc__
        return own_ufuncs or hasattr(given, "_mask")
    return any(hasattr(given, protocol) for protocol in _PROTOCOLS)


def _is_subclass(given: Any) -> bool:
    return isinstance(given, np.ndarray) and type(given) is not np.ndarray


def _like(x: Any, result: Any) -> Any:
    """A subclass, such as np.matrix or np.memmap, decides what its results are."""
    return x.__array_wrap__(result) if _is_subclass(x) and result.ndim >= x.ndim > 0 else result
