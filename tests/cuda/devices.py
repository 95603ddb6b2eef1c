"""Move arrays to and from a device, emulated or real, keeping their exact layout."""

import numpy as np
from numpy.lib.array_utils import byte_bounds

from tests.cuda import stand_ins

LIBRARIES = ("cupy", "torch", "interface")


class Device:
    def put(self, *arrays):
        """Device arrays with these strides and alignments. Views of one array share memory."""
        uploaded, results = {}, []
        for array in arrays:
            owner = array
            while isinstance(owner.base, np.ndarray):
                owner = owner.base
            if id(owner) not in uploaded:
                uploaded[id(owner)] = self.upload(owner.ravel("K").view(np.uint8))
            offset = array.ctypes.data - byte_bounds(owner)[0] if array.size else 0
            results.append(self.view(uploaded[id(owner)], offset, array))
        return results if len(results) > 1 else results[0]

    def run(self, function, *arrays, **options):
        """Make a call on the device, from host arrays to host arrays."""
        results = function(*map(self.put, arrays), **options)
        return list(map(self.get, results)) if isinstance(results, tuple) else self.get(results)

    def can_hold(self, array):
        strides = np.array(array.strides, int)
        is_plain = type(array) is np.ndarray and array.dtype.isnative and array.flags.aligned
        forwards = self.library != "torch" or (strides >= 0).all()
        return is_plain and forwards and not (strides % array.itemsize).any()


class Emulated(Device):
    def __init__(self, library, driver, modules, index=0):
        self.library, self.driver, self.index = library, driver, index
        self.at = stand_ins.Array if library == "interface" else modules[library].at

    def upload(self, data):
        address = self.driver.allocate(data.size, self.index)
        self.driver.memory.locate(address)[0][:] = data
        return address

    def view(self, address, offset, like):
        return self.at(address + offset, like.shape, like.dtype, like.strides)

    def get(self, array):
        return stand_ins.to_host(self.driver, array)


class Real(Device):
    def __init__(self, library):
        import cupy
        import torch

        self.library, self.cupy, self.torch = library, cupy, torch

    def upload(self, data):
        return self.torch.tensor(data).cuda() if self.library == "torch" else self.cupy.array(data)

    def view(self, memory, offset, like):
        if self.library == "torch":
            items = memory.view(getattr(self.torch, like.dtype.name))
            strides = [stride // like.itemsize for stride in like.strides]
            return items.as_strided(like.shape, strides, offset // like.itemsize)
        array = self.cupy.ndarray(like.shape, like.dtype, memory.data + offset, like.strides)
        if self.library == "cupy":
            return array
        foreign = stand_ins.Array(array.data.ptr, like.shape, like.dtype, like.strides)
        foreign.owner = array
        return foreign

    def get(self, array):
        if self.library == "torch":
            return array.double().cpu().numpy().astype(str(array.dtype).removeprefix("torch."))
        array = getattr(array, "owner", array)
        return array.get() if isinstance(array, self.cupy.ndarray) else array.copy_to_host()
