"""Send a call with device arrays to the CUDA back end.

This is compiled because a small call costs the host little else.
"""

from fastact.dispatch.labels cimport check_labels, if_matchable
from fastact.dispatch.plain cimport is_ready, plain

from functools import cache
from operator import attrgetter

import numpy as np

from fastact.backends.common.compiling import undisturbed
from fastact.backends.common.ramp import Ramp
from fastact.containers import library_of

INTERFACE = "__cuda_array_interface__"


cdef bint on_device(given) except -1:
    answer = device_test(type(given))
    return answer if type(answer) is bool else answer(given)


@cache
def device_test(kind):
    """The answer for all of a type, or a function that gives it for each."""
    if hasattr(kind, "is_cuda"):  # PyTorch's tensors
        return attrgetter("is_cuda")
    if kind.__module__ == "cupy" or hasattr(kind, "__cuda_ndarray__"):  # whose interface is slow
        return True
    if library_of(kind):  # a container, whose own attribute look-up is slow
        return False
    return lambda given: hasattr(given, INTERFACE)


cdef object run_on_device(executor, tuple inputs, tuple numbers, tuple outs, axis):
    form, arrays = executor.form, list(inputs)
    for index, given in enumerate(inputs):
        name = form.inputs[index]
        if not (given is not None and on_device(given) or is_ready(form, name, given)):
            if library_of(type(given)) or (number := plain(name, given)).ndim:
                raise mixed(name, given)
            arrays[index] = number
    if form.indices:
        logits, target, weight, position, classes, ignored = arrays
        check_labels(dtype := dtype_of(target), classes)
        target = target if on_device(target) else Ramp(int(target))
        arrays = [logits, target, weight, position, classes, if_matchable(ignored, dtype)]
    outs = outs or (None,) * form.outputs
    for out in outs:
        if out is not None and not on_device(out):
            raise mixed("out", out)
    results = device_executor(executor).run(tuple(arrays), numbers, outs, axis)
    return tuple(results) if len(outs) > 1 else results[0]


@cache
@undisturbed()
def device_executor(executor):
    try:
        from fastact.backends.cuda.executor import DeviceExecutor
    except ModuleNotFoundError as error:
        raise ImportError(
            f"device arrays need fastact's CUDA back end, which lacks {error.name}. In fastact's "
            'source folder, run: pip install ".[cuda13]" (or ".[cuda12]" for a CUDA 12 driver)'
        ) from error
    return DeviceExecutor(executor.form)


cdef object dtype_of(array):
    return array.dtype if hasattr(array, "dtype") else np.dtype(getattr(array, INTERFACE)["typestr"])


cdef object mixed(name, given):
    return TypeError(
        f"{name} is of type {type(given).__name__}, on the host, but must be on the device "
        "with the call's other arrays"
    )
