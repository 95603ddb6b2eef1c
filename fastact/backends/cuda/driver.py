"""Every call into the CUDA driver. None of them waits for the device."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from cuda.bindings import driver as api

LEGACY_STREAM = 1  # CU_STREAM_LEGACY, which the driver also takes as 0


def _checked(answer: tuple[Any, ...]) -> Any:
    if answer[0]:  # CUDA_SUCCESS is 0
        raise RuntimeError(f"the CUDA driver answered {answer[0].name}")
    return answer[-1]


@cache
def _start() -> None:
    _checked(api.cuInit(0))


@cache
def _primary_context(device: int) -> Any:
    """The context that CuPy, PyTorch and Numba all use."""
    _start()
    return _checked(api.cuDevicePrimaryCtxRetain(_checked(api.cuDeviceGet(device))))


def enter(device: int) -> None:
    """Make the device current in this thread, until `leave`."""
    _checked(api.cuCtxPushCurrent(_primary_context(device)))


def leave() -> None:
    _checked(api.cuCtxPopCurrent())


def device_of(address: int) -> int:
    _start()
    ordinal = api.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    return int(_checked(api.cuPointerGetAttribute(ordinal, address)))


@cache
def compute_capability(device: int) -> tuple[int, int]:
    handle, names = _checked(api.cuDeviceGet(device)), api.CUdevice_attribute
    major = api.cuDeviceGetAttribute(names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle)
    minor = api.cuDeviceGetAttribute(names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle)
    return _checked(major), _checked(minor)


def load(cubin: bytes, name: str) -> Any:
    """A kernel, in the current device's context."""
    module = _checked(api.cuModuleLoadData(cubin))
    return _checked(api.cuModuleGetFunction(module, name.encode()))


def launch(
    kernel: Any,
    grid: tuple[int, int],
    threads: int,
    stream: int,
    values: tuple[Any, ...],
    types: tuple[type, ...],
) -> None:
    _checked(api.cuLaunchKernel(kernel, *grid, 1, threads, 1, 1, 0, stream, (values, types), 0))


@contextmanager
def temporary(size: int, stream: int) -> Iterator[int]:
    """Memory for the work that is queued meanwhile.

    A library's pool would not do: CuPy's would reuse what a captured graph still writes to, and
    Numba's waits for the device.
    """
    address = _checked(api.cuMemAllocAsync(max(size, 1), stream))
    try:
        yield int(address)
    finally:
        _checked(api.cuMemFreeAsync(address, stream))


def order(first: int, then: int) -> None:
    """Hold later work on the stream `then` until what is queued on `first` is done."""
    event = _checked(api.cuEventCreate(api.CUevent_flags.CU_EVENT_DISABLE_TIMING.value))
    try:
        _checked(api.cuEventRecord(event, first))
        _checked(api.cuStreamWaitEvent(then, event, 0))
    finally:
        _checked(api.cuEventDestroy(event))  # the driver keeps it until it has happened
