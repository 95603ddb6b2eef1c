"""The calls into the CUDA driver, but for the launcher's. None of them waits for the device."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from cuda.bindings import driver as api

LEGACY_STREAM = 1  # CU_STREAM_LEGACY, which the driver also takes as 0
KEPT_BYTES = 32 << 20  # of scratch memory, between calls


def error(status: int) -> Exception:
    return RuntimeError(f"the CUDA driver answered {api.CUresult(status).name}")


def _checked(answer: tuple[Any, ...]) -> Any:
    if answer[0]:  # CUDA_SUCCESS is 0
        raise error(answer[0])
    return answer[-1]


@cache
def _start() -> None:
    _checked(api.cuInit(0))


@cache
def address_of(function: str) -> int:
    """Of a function of the driver, with the signature that it has in CUDA 12.0."""
    _start()
    return int(_checked(api.cuGetProcAddress(function.encode(), 12_000, 0)[:2]))


def primary_context(device: int) -> int:
    """The context that CuPy, PyTorch and Numba all use."""
    _start()
    return int(_checked(api.cuDevicePrimaryCtxRetain(_checked(api.cuDeviceGet(device)))))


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


def load(cubin: bytes, name: str) -> int:
    """A kernel, in the current device's context."""
    module = _checked(api.cuModuleLoadData(cubin))
    return int(_checked(api.cuModuleGetFunction(module, name.encode())))


@cache
def _pool(device: int) -> Any:
    """The default pool gives its memory back at each wait, and takes 0.1 ms to get it again."""
    properties = api.CUmemPoolProps()
    properties.allocType = api.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    properties.location.type = api.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    properties.location.id = device
    pool = _checked(api.cuMemPoolCreate(properties))
    threshold = api.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
    _checked(api.cuMemPoolSetAttribute(pool, threshold, api.cuuint64_t(KEPT_BYTES)))
    return pool


@contextmanager
def temporary(size: int, device: int, stream: int) -> Iterator[int]:
    """Memory for the work that is queued meanwhile.

    A library's pool would not do: CuPy's would reuse what a captured graph still writes to, and
    Numba's waits for the device.
    """
    address = _checked(api.cuMemAllocFromPoolAsync(max(size, 1), _pool(device), stream))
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
