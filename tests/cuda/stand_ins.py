"""Stand-ins for the CUDA driver, CuPy and PyTorch, with the calls that fastact makes of them."""

import ctypes
import math
from types import SimpleNamespace

import numpy as np
from cuda.bindings import driver as real

from fastact.backends.cuda import compiler
from tests.cuda import ptx
from tests.cuda.memory import GlobalMemory

OK = real.CUresult.CUDA_SUCCESS
POINTER, UNSIGNED = ctypes.c_size_t, ctypes.c_uint
SIGNATURES = {
    b"cuCtxPushCurrent": [POINTER],
    b"cuCtxPopCurrent": [POINTER],
    b"cuLaunchKernel": [POINTER, *[UNSIGNED] * 7, POINTER, ctypes.POINTER(POINTER), POINTER],
}


class Driver:
    """It has no call that waits or copies, so a test would fail on any. `queue` logs the rest."""

    def __init__(self):
        self.memory = GlobalMemory()
        self.devices = {}  # of each allocation
        self.sources = {}  # the PTX of each cubin
        self.contexts, self.queue = [], []
        self.current_streams = {}  # for each device, as CuPy and PyTorch see it
        self.capability = (9, 0)
        self.tamper = lambda text: text
        self.kernels, self.callbacks, self.failure = [], [], None

    def __getattr__(self, name):
        """The types are the real ones."""
        if not isinstance(found := getattr(real, name), type):
            raise AttributeError(name)
        return found

    def compile_kernel(self, *args, _compile=compiler.compile_kernel):
        compiled = _compile(*args)
        self.sources[compiled.cubin] = compiled.ptx
        return compiled

    def allocate(self, size, device=None):
        address = self.memory.allocate(size)
        self.devices[address >> GlobalMemory.SPACING] = (
            self.contexts[-1] if device is None else device
        )
        return address

    def device_of(self, address):
        return self.devices.get(address >> GlobalMemory.SPACING, 0)

    def cuInit(self, flags):
        return (OK,)

    def cuDeviceGet(self, ordinal):
        return OK, ordinal

    cuDevicePrimaryCtxRetain = cuDeviceGet

    def cuDeviceGetAttribute(self, attribute, device):
        return OK, self.capability[attribute.name.endswith("MINOR")]

    def cuPointerGetAttribute(self, attribute, address):
        return OK, self.device_of(address)

    def cuGetProcAddress(self, name, version, flags):
        def callback(*arguments):
            try:
                getattr(self, name.decode())(*arguments)
            except BaseException as error:
                self.failure = error
                return 1
            return 0

        self.callbacks.append(ctypes.CFUNCTYPE(ctypes.c_int, *SIGNATURES[name])(callback))
        return OK, ctypes.cast(self.callbacks[-1], ctypes.c_void_p).value, "found"

    def CUresult(self, status):
        """What went wrong in a callback, which could not raise it."""
        raise self.failure

    def cuCtxPushCurrent(self, context):
        self.contexts.append(context)

    def cuCtxPopCurrent(self, popped):
        self.contexts.pop()

    def cuModuleLoadData(self, cubin):
        return OK, (self.sources[cubin], self.contexts[-1])

    def cuModuleGetFunction(self, module, name):
        assert f".entry {name.decode()}(" in module[0]
        self.kernels.append(SimpleNamespace(text=module[0], device=module[1], parsed={}))
        return OK, len(self.kernels) - 1

    def cuLaunchKernel(self, kernel, gx, gy, gz, threads, by, bz, shared, stream, arguments, extra):
        kernel = self.kernels[kernel]
        assert kernel.device == self.contexts[-1]
        assert (gz, by, bz, shared, extra) == (1, 1, 1, 0, 0)
        assert 0 < gx < 2**31
        assert 0 < gy < 2**16
        self.queue.append(("launch", kernel.device, stream))
        if (text := self.tamper(kernel.text)) not in kernel.parsed:
            kernel.parsed[text] = ptx.Kernel(text, self.memory)
        values = [
            np.frombuffer(ctypes.string_at(arguments[index], kind.itemsize), kind)[0]
            for index, kind in enumerate(kernel.parsed[text].parameters.values())
        ]
        ptx.Launch(kernel.parsed[text], (gx, gy), threads, values).run()

    def cuMemPoolCreate(self, properties):
        return OK, properties.location.id

    def cuMemPoolSetAttribute(self, pool, attribute, value):
        return (OK,)

    def cuMemAllocFromPoolAsync(self, size, pool, stream):
        assert pool == self.contexts[-1]
        self.queue.append(("allocate", stream))
        return OK, self.allocate(size)

    def cuMemFreeAsync(self, address, stream):
        self.queue.append(("free", stream))
        self.memory.blocks[address >> GlobalMemory.SPACING] = np.empty(0, np.uint8)
        return (OK,)

    def cuEventCreate(self, flags):
        return OK, []

    def cuEventRecord(self, event, stream):
        event.append(stream)
        return (OK,)

    def cuStreamWaitEvent(self, stream, event, flags):
        self.queue.append(("wait", stream, *event))
        return (OK,)

    def cuEventDestroy(self, event):
        return (OK,)


class Array:
    """An array that has only `__cuda_array_interface__` to offer, as Numba's do."""

    def __init__(self, address, shape, dtype, strides, **extra):
        self.address, self.shape, self.strides = address, shape, strides
        self.numpy_dtype = self.dtype = np.dtype(dtype)
        self.extra = extra

    @property
    def __cuda_array_interface__(self):
        dense = np.empty(self.shape, self.dtype).strides if math.prod(self.shape) < 1e6 else None
        return {
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self.address if math.prod(self.shape) else 0, False),
            "strides": None if self.strides == dense else self.strides,
            "version": 3,
        } | self.extra


def to_host(driver, array):
    block, offset = driver.memory.locate(array.address)
    return np.ndarray(array.shape, array.numpy_dtype, block, offset, array.strides).copy()


def numba_cuda(driver):
    class DeviceArray(Array):
        __cuda_ndarray__ = True

        def copy_to_host(self):
            return to_host(driver, self)

    def device_array(shape, dtype, strides, stream):
        address = driver.allocate(math.prod(shape) * np.dtype(dtype).itemsize)
        array = DeviceArray(
            address, shape, dtype, strides, stream=stream.handle if stream else None
        )
        array.stream = stream
        return array

    return SimpleNamespace(
        device_array=device_array, external_stream=lambda handle: SimpleNamespace(handle=handle)
    )


def cupy(driver):
    def pointer(address):
        return SimpleNamespace(ptr=address, device_id=driver.device_of(address))

    class ndarray(Array):
        __module__ = "cupy"

        def __init__(self, shape, dtype, memptr, strides):
            super().__init__(memptr.ptr, shape, dtype, strides)
            self.data = memptr

        def get(self):
            return to_host(driver, self)

    def get_current_stream(device):
        return SimpleNamespace(ptr=driver.current_streams.get(device, 0))

    cuda = SimpleNamespace(
        alloc=lambda size: pointer(driver.allocate(size)), get_current_stream=get_current_stream
    )
    return SimpleNamespace(
        ndarray=ndarray,
        cuda=cuda,
        at=lambda address, shape, dtype, strides: ndarray(shape, dtype, pointer(address), strides),
    )


def torch(driver):
    class Tensor(Array):
        __module__ = "torch"
        is_cuda, is_nested, requires_grad, layout, _version = True, False, False, "strided", 0

        def __init__(self, *args):
            super().__init__(*args)
            self.dtype = f"torch.{self.numpy_dtype}"

        def data_ptr(self):
            return self.address

        def numel(self):
            return math.prod(self.shape)

        def get_device(self):
            return driver.device_of(self.address)

        def stride(self):
            return tuple(stride // self.numpy_dtype.itemsize for stride in self.strides)

        def double(self):
            copy = SimpleNamespace(numpy=lambda: to_host(driver, self).astype(float))
            return SimpleNamespace(cpu=lambda: copy)

        def is_neg(self):
            return False

        is_inference = is_neg

    def empty_strided(shape, strides, dtype, device):
        size = np.dtype(dtype).itemsize
        address = driver.allocate(math.prod(shape) * size, device)
        return Tensor(address, shape, dtype, tuple(stride * size for stride in strides))

    def increment_version(tensor):
        tensor._version += 1

    return SimpleNamespace(
        at=Tensor,
        empty_strided=empty_strided,
        strided="strided",
        is_grad_enabled=lambda: True,
        autograd=SimpleNamespace(graph=SimpleNamespace(increment_version=increment_version)),
        _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda i: driver.current_streams.get(i, 0)),
        **{name: name for name in ("float16", "bfloat16", "float32", "float64")},
    )
