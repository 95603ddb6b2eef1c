"""How to see into each library's device arrays, and how to ask it for new ones."""

import math
import sys
from functools import cache
from typing import Any, Protocol

import numpy as np

from fastact.backends.common import tensors
from fastact.backends.cuda import driver
from fastact.backends.cuda.toolkit import cuda
from fastact.backends.cuda.views import SIZES, Layout, type_name

type Description = tuple[int, tuple[int, ...], tuple[int, ...], str, bool, int | None, int | None]
"""An array's address, shape, strides and type, whether it is writeable, its device and stream."""

_dtype = cache(np.dtype)


class Library(Protocol):
    def describe(self, name: str, array: Any) -> Description: ...

    def empty(self, layout: Layout, device: int, stream: int, exporter: Any) -> tuple[Any, int]:
        """A new array and its address. The device is current, and `exporter` gave the stream."""

    def mark_written(self, array: Any) -> None:
        return None


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def describe(self, name: str, array: Any) -> Description:
        memory, kind = array.data, type_name(name, array.dtype)
        stream = self.cupy.cuda.get_current_stream(device := memory.device_id).ptr
        return memory.ptr, array.shape, array.strides, kind, True, device, stream

    def empty(self, layout: Layout, device: int, stream: int, exporter: Any) -> tuple[Any, int]:
        # Not every CuPy takes strides without memory.
        memory = self.cupy.cuda.alloc(layout.dense_bytes)
        array = self.cupy.ndarray(layout.shape, _dtype(layout.type), memory, layout.strides)
        return array, memory.ptr


class PyTorch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def describe(self, name: str, array: Any) -> Description:
        torch = self.torch
        tensors.check_tensor(name, array)
        address, device, kind = array.data_ptr(), array.get_device(), type_name(name, array.dtype)
        if not address and array.numel():
            raise TypeError(f"{name} is a {type(array).__name__} with no memory of its own")
        strides = tuple([stride * SIZES[kind] for stride in array.stride()])
        # As in Triton's launcher: the public way builds a Stream object each time.
        stream = torch._C._cuda_getCurrentRawStream(device)
        return address, tuple(array.shape), strides, kind, True, device, stream

    def empty(self, layout: Layout, device: int, stream: int, exporter: Any) -> tuple[Any, int]:
        strides = [stride // SIZES[layout.type] for stride in layout.strides]
        dtype = getattr(self.torch, layout.type)
        tensor = self.torch.empty_strided(layout.shape, strides, dtype=dtype, device=device)
        return tensor, tensor.data_ptr()

    def mark_written(self, array: Any) -> None:
        tensors.mark_written(array)


class ArrayInterface(Library):
    """Numba's arrays, and any others with `__cuda_array_interface__`. New ones are Numba's."""

    def describe(self, name: str, array: Any) -> Description:
        interface = array.__cuda_array_interface__
        if interface.get("mask") is not None:
            raise TypeError(f"{name} has a mask, but must be a plain device array")
        dtype = np.dtype(interface["typestr"])
        if dtype.kind == "V":  # which is all that the interface can say of bfloat16
            dtype = getattr(array, "dtype", dtype)
        (address, read_only), shape = interface["data"], tuple(interface["shape"])
        address, kind = address or 0, type_name(name, dtype)
        dense = [SIZES[kind] * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        # Numba's interface calls a broadcast array dense.
        strides = tuple(array.strides if _is_numbas(array) else interface.get("strides") or dense)
        device = driver.device_of(address) if math.prod(shape) else None
        return address, shape, strides, kind, not read_only, device, interface.get("stream")

    def empty(self, layout: Layout, device: int, stream: int, exporter: Any) -> tuple[Any, int]:
        # Bound to the stream, the array exports it, so that the next consumer waits for us.
        if exporter is None or _is_numbas(exporter):
            bound = getattr(exporter, "stream", 0)
        else:
            bound = cuda.external_stream(stream)
            bound.exporter = exporter  # which may be all that keeps the stream alive
        array = cuda.device_array(layout.shape, layout.type, layout.strides, stream=bound)
        return array, array.__cuda_array_interface__["data"][0]


def _is_numbas(array: Any) -> bool:
    return hasattr(array, "__cuda_ndarray__")


@cache
def library_for(kind: Any) -> Library:
    ancestors = {f"{base.__module__}.{base.__name__}" for base in kind.__mro__}
    if "cupy.ndarray" in ancestors:
        return CuPy()
    return PyTorch() if "torch.Tensor" in ancestors else ArrayInterface()
