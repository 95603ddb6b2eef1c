"""From whatever the caller passes to the plain arrays that a back end takes, and back."""

cimport numpy as cnp

from fastact.backends.cpu.executor cimport Executor
from fastact.dispatch.devices cimport on_device, run_on_device
from fastact.dispatch.labels cimport with_checked_labels
from fastact.dispatch.plain cimport given_or_wrapped, has_own_ufuncs, is_bare, is_ready, plain
from fastact.dispatch.tensors cimport is_tensor, run_on_tensors

from functools import partial

from fastact.backends import selection
from fastact.backends.common.tensors import check_tensor
from fastact.containers import Request, adapter_for
from fastact.dispatch.devices import INTERFACE

cnp.import_array()


def adapt(Executor executor, tuple inputs, tuple numbers, tuple outs, axis):
    cdef list others = [given for given in inputs + (outs or ()) if not is_bare(given)]
    if not others:
        return run_on_host(executor, inputs, numbers, outs, axis)
    if any([on_device(given) for given in others]):
        return run_on_device(executor, inputs, numbers, outs, axis)
    if adapter := adapter_for(*others):
        again = partial(_run, executor, numbers)
        return Request.of(executor.form, again, inputs, outs, axis).through(adapter)
    if any([is_tensor(given) for given in others]):
        return run_on_tensors(executor, inputs, numbers, outs, axis)
    if outs is None and has_own_ufuncs(inputs[0]):
        through_ufunc = getattr(executor.origin[0].__self__, "_through_ufunc", None)
        if through_ufunc and (result := through_ufunc(executor, inputs, numbers)) is not None:
            return result
    return run_on_host(executor, inputs, numbers, outs, axis)


cdef object run_on_host(Executor executor, tuple inputs, tuple numbers, tuple outs, axis):
    form = executor.form
    cdef tuple arrays = tuple([
        given if is_ready(form, name, given) else plain(name, given)
        for name, given in zip(executor.names, inputs)
    ])
    if executor.indices:
        arrays = with_checked_labels(arrays)
    if outs is None and not is_subclass(inputs[0]):
        return executor.run(arrays, numbers, None, axis)
    outs = outs or (None,) * executor.outputs
    for out in outs:
        if not (out is None or cnp.PyArray_Check(out)):
            raise TypeError(f"out is of type {type(out).__name__}, but must be a NumPy array")
    plain_outs = tuple([None if out is None else plain("out", out) for out in outs])
    results = executor.run(arrays, numbers, plain_outs, axis)
    return given_or_wrapped(outs, results, partial(like, inputs[0]))


def _run(Executor executor, numbers, inputs, outs, axis):
    return executor.run(inputs, numbers, outs, axis)


def backend_for(x):
    """The back end that a call on this array runs on: "cuda", "numba" or "cython"."""
    return "cuda" if on_device(x) else selection.current().name


def shape_of(name, given):
    if is_tensor(given):
        check_tensor(name, given)
    if cnp.PyArray_Check(given) or not hasattr(type(given), "_activated") and hasattr(given, "shape"):
        return tuple(given.shape)
    return tuple(getattr(given, INTERFACE)["shape"] if on_device(given) else plain(name, given).shape)


cdef inline bint is_subclass(given) noexcept:
    return cnp.PyArray_Check(given) and not cnp.PyArray_CheckExact(given)


def like(x, result):
    """A subclass, such as np.matrix or np.memmap, decides what its results are."""
    return x.__array_wrap__(result) if is_subclass(x) and result.ndim >= x.ndim > 0 else result
