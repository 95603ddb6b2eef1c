"""From whatever the caller passes to the plain arrays that a back end takes, and back."""

from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from fastact.backends import selection
from fastact.backends.common.compiling import undisturbed
from fastact.backends.common.ramp import Ramp
from fastact.backends.cpu.executor import Executor
from fastact.containers import Request, adapter_for, is_container
from fastact.dispatch import labels
from fastact.expr.form import Form

# Containers with these hold more than np.asarray keeps: a graph, a device, a sparse pattern.
_SIGNS = ("__array_namespace__", "__dlpack__", "__array_ufunc__", "nnz")
_INTERFACE = "__cuda_array_interface__"


def adapt(
    executor: Executor,
    inputs: tuple[Any, ...],
    numbers: tuple[float, ...],
    outs: tuple[Any, ...] | None,
    axis: Any,
) -> Any:
    form = executor.form
    for given in inputs + outs if outs else inputs:
        if _on_device(given):
            return _run_on_device(executor, inputs, numbers, outs or (None,) * form.outputs, axis)
    if adapter := adapter_for(*inputs, *outs or ()):
        return Request.of(form, partial(_run, executor, numbers), inputs, outs, axis).through(
            adapter
        )
    if outs is None and _has_own_ufuncs(inputs[0]):
        through_ufunc = getattr(executor.origin[0].__self__, "_through_ufunc", None)  # type: ignore[attr-defined]
        if through_ufunc and (result := through_ufunc(executor, inputs, numbers)) is not None:
            return result
    arrays: tuple[Any, ...] = tuple(
        given if _is_ready(form, name, given) else _plain(name, given)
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
    plain_outs = tuple(None if out is None else _plain("out", out) for out in outs)
    results = executor.run(arrays, numbers, plain_outs, axis)
    pairs = zip(results if form.outputs > 1 else (results,), outs, strict=True)
    wrapped = tuple(_like(inputs[0], result) if out is None else out for result, out in pairs)
    return wrapped if form.outputs > 1 else wrapped[0]


def _run(executor: Executor, numbers: Any, inputs: Any, outs: Any, axis: Any) -> Any:
    return executor.run(inputs, numbers, outs, axis)


def backend_for(x: Any) -> str:
    """The back end that a call on this array runs on: "cuda", "numba" or "cython"."""
    return "cuda" if _on_device(x) else selection.current().name


def shape_of(name: str, given: Any) -> tuple[int, ...]:
    if not hasattr(type(given), "_activated") and hasattr(given, "shape"):
        return tuple(given.shape)
    return tuple(
        getattr(given, _INTERFACE)["shape"] if _on_device(given) else _plain(name, given).shape
    )


def _dtype_of(array: Any) -> Any:
    return (
        array.dtype if hasattr(array, "dtype") else np.dtype(getattr(array, _INTERFACE)["typestr"])
    )


def _is_ready(form: Form, name: str, given: Any) -> bool:
    return name in form.optional if given is None else type(given) is Ramp


def _on_device(given: Any) -> bool:
    return _device_test(type(given))(given)  # type: ignore[arg-type]


@cache
def _device_test(kind: Any) -> Callable[[Any], bool]:
    if hasattr(kind, "is_cuda"):  # a tensor's type has the interface wherever it lives
        return attrgetter("is_cuda")
    if hasattr(kind, _INTERFACE):
        return lambda _: True
    if is_container(kind):  # whose own attribute look-up is slow
        return lambda _: False
    return lambda given: hasattr(given, _INTERFACE)


def _run_on_device(
    executor: Executor,
    inputs: tuple[Any, ...],
    numbers: tuple[float, ...],
    outs: tuple[Any, ...],
    axis: Any,
) -> Any:
    form, arrays = executor.form, list(inputs)
    for index, given in enumerate(inputs):
        if not (_is_ready(form, name := form.inputs[index], given) or _on_device(given)):
            arrays[index] = _plain(name, given)
            if arrays[index].ndim:
                raise _mixed(name, given)
    if form.indices:
        target = arrays[1]
        labels.check_labels(_dtype_of(target), arrays[form.inputs.index("classes")])
        arrays[1] = target if _on_device(target) else Ramp(int(target))
    for out in outs:
        if out is not None and not _on_device(out):
            raise _mixed("out", out)
    results = _device_executor(executor).run(arrays, numbers, outs, axis)
    return tuple(results) if form.outputs > 1 else results[0]


@cache
@undisturbed()
def _device_executor(executor: Executor) -> Any:
    try:
        from fastact.backends.cuda.executor import DeviceExecutor
    except ModuleNotFoundError as error:
        raise ImportError(
            f"device arrays need fastact's CUDA back end, which lacks {error.name}. In fastact's "
            'source folder, run: pip install ".[cuda13]" (or ".[cuda12]" for a CUDA 12 driver)'
        ) from error
    return DeviceExecutor(executor.form)


def _mixed(name: str, given: Any) -> TypeError:
    return TypeError(
        f"{name} is of type {type(given).__name__}, on the host, but must be on the device "
        "with the call's other arrays"
    )


def _plain(name: str, given: Any) -> np.ndarray:
    kind = type(given)
    if kind is np.ndarray or kind is float or isinstance(given, np.generic):
        return np.asarray(given)
    if hasattr(kind, "_activated"):
        raise TypeError(
            "an activation cannot use a gated unit, `backward` or a function along an axis: "
            "write it with element-wise activations, as in f(x) * x"
        )
    if _has_own_ufuncs(given):
        raise TypeError(
            f"{name} is of type {kind.__name__}, which serves only as x for an activation's value "
            "or grad at the default parameters, but must be a NumPy array here"
        )
    if given is None or _holds_more(given):
        raise TypeError(
            f"{name} is of type {kind.__name__}, but must be a NumPy array, a list or a number"
        )
    try:
        return np.asarray(float(given) if kind is int and abs(given) >= 2**63 else given)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} cannot be made an array: {error}") from None


def _has_own_ufuncs(given: Any) -> bool:
    return getattr(type(given), "__array_ufunc__", None) not in (None, np.ndarray.__array_ufunc__)


def _holds_more(given: Any) -> bool:
    return not isinstance(given, np.ndarray) and any(hasattr(given, sign) for sign in _SIGNS)


def _is_subclass(given: Any) -> bool:
    return isinstance(given, np.ndarray) and type(given) is not np.ndarray


def _like(x: Any, result: Any) -> Any:
    """A subclass, such as np.matrix or np.memmap, decides what its results are."""
    return x.__array_wrap__(result) if _is_subclass(x) and result.ndim >= x.ndim > 0 else result
