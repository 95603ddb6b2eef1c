"""PyTorch's tensors on the CPU, as NumPy arrays on the same memory."""

from fastact.dispatch.plain cimport given_or_wrapped

import sys

import numpy as np

from fastact.backends.common.checks import BFLOAT16
from fastact.backends.common.tensors import check_tensor, mark_written
from fastact.containers import library_of


cdef bint is_tensor(given) except -1:
    return given is not None and library_of(type(given)) == "torch"


cdef object run_on_tensors(Executor executor, tuple inputs, tuple numbers, tuple outs, axis):
    arrays = tuple([as_array(name, given) for name, given in zip(executor.names, inputs)])
    places = outs and tuple([as_array("out", out) for out in outs])
    found = executor.run(arrays, numbers, places, axis)
    for out in outs or ():
        if is_tensor(out):
            mark_written(out)
    return given_or_wrapped(outs or (None,) * executor.outputs, found, as_tensor)


cdef object as_array(name, given):
    if not is_tensor(given):
        return given
    check_tensor(name, given)
    torch = sys.modules["torch"]
    try:
        if given.dtype is torch.bfloat16:
            return given.view(torch.int16).numpy().view(BFLOAT16)
        return given.numpy()
    except (TypeError, RuntimeError) as error:
        raise TypeError(
            f"{name} is a tensor of {given.dtype} on {given.device}, but must hold real numbers "
            "in memory of its own, on the CPU or a CUDA device"
        ) from error


def as_tensor(result):
    torch, array = sys.modules["torch"], np.asarray(result)
    if array.dtype.kind == "V":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
