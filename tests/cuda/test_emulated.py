"""What is asked of the driver, and that the emulation can fail."""

import re

import numba
import numpy as np
import pytest
from numba.cuda.core import entrypoints
from numpy.testing import assert_array_equal

import fastact as fa
from fastact.backends.cuda import course, plan
from fastact.backends.cuda.toolkit import cuda
from tests.cuda import ptx
from tests.cuda.memory import DeviceError
from tests.processes import run

pytestmark = pytest.mark.cuda

X = np.ones((2, 8), np.float32)
LEGACY_STREAM = 1


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_work_and_results_go_to_the_arrays_device_and_its_current_stream(emulated, library):
    device = emulated(library, index=3)
    x = device.put(X)
    fa.relu(x)
    device.driver.current_streams |= {0: 500, 3: 700}
    y = fa.relu(x)
    assert device.driver.queue == [("launch", 3, LEGACY_STREAM), ("launch", 3, 700)]
    assert device.driver.device_of(y.address) == 3
    assert (fa.backend_for(x), fa.backend_for(X)) == ("cuda", "numba")


def test_an_exported_stream_takes_the_work_and_is_exported_again(emulated):
    device = emulated("interface", index=2)
    x = device.put(X)
    x.extra["stream"] = 900
    assert fa.relu(x).__cuda_array_interface__["stream"] == 900
    assert device.driver.queue == [("launch", 2, 900)]


def test_a_numba_result_keeps_its_stream_alive_and_invents_none(emulated):
    x = emulated("interface").put(X)
    assert fa.relu(x).stream == 0
    x.extra["stream"] = 900
    y = fa.relu(x)
    assert y.stream.exporter is x
    assert fa.relu(y).stream is y.stream


def test_scratch_memory_is_allocated_in_stream_order_so_that_a_graph_can_own_it(emulated):
    device = emulated()
    device.driver.current_streams[0] = 700
    x = device.put(np.zeros(300_000, np.float32))
    fa.softmax(x, out=x)
    assert device.driver.queue == [("allocate", 700), *[("launch", 0, 700)] * 3, ("free", 700)]


def test_another_arrays_stream_is_ordered_before_and_after(emulated):
    device = emulated("cupy")
    device.driver.current_streams[0] = 700
    bias = emulated("interface").put(X)
    bias.extra["stream"] = 900
    fa.relu(device.put(X), bias=bias)
    assert device.driver.queue == [("wait", 700, 900), ("launch", 0, 700), ("wait", 900, 700)]


def test_a_call_allocates_only_its_results_and_compiles_once(emulated):
    device = emulated()
    x = device.put(X)
    fa.elu.value_and_grad(x, bias=1)
    before = len(device.driver.memory.blocks), len(device.driver.sources)
    fa.elu.value_and_grad(x, 0.3, bias=2)
    fa.elu.value_and_grad(x, bias=3, out=(x, None))
    assert (len(device.driver.memory.blocks), len(device.driver.sources)) == (
        before[0] + 3,
        before[1],
    )


@pytest.mark.parametrize(
    ("shape", "axis"), [((64, 10), 1), ((5, 1000), 1), ((2, 50_257), 1), ((128, 64), 0)]
)
def test_softmax_reads_a_row_that_fits_on_chip_once(emulated, shape, axis):
    device = emulated()
    x = np.zeros(shape, np.float32)
    fa.softmax(device.put(x), axis)
    assert len(device.driver.queue) == 1
    assert x.nbytes <= device.driver.memory.bytes_read < 1.1 * x.nbytes


def test_a_gpu_without_clusters_takes_a_long_row_in_pieces(emulated, rng):
    device, x = emulated(), rng.normal(size=(2, 50_257)).astype(np.float32)
    device.driver.capability = (8, 0)
    np.testing.assert_array_max_ulp(device.run(fa.softmax, x), fa.softmax(x), 3)
    assert [step[0] for step in device.driver.queue].count("launch") == 3


def test_offsets_past_32_bits(emulated):
    device = emulated()
    step = 2**32 + 64
    address = device.driver.memory.allocate(step + 64, fill=0)  # untouched pages cost nothing
    device.driver.devices[address >> 40] = 0
    x = device.at(address, (2, 8), np.float32, (step, 4))
    fa.linear(x, bias=device.put(np.float32([[1], [3]])), out=x)
    assert_array_equal(device.get(x), X * [[1], [3]])
    np.testing.assert_array_max_ulp(device.get(fa.softmax(x, 0)), fa.softmax(device.get(x), 0))


@pytest.mark.parametrize("bits", [32, 64])
def test_division_by_multiplication_is_exact(bits, rng):
    top = 2 ** (bits - 1) - 1
    for length in [1, 2, 3, 7, 768, top, *rng.integers(1, 2**31, 200).tolist()]:
        _, _, multiplier, shift = course.describe([course.Axis(length, [])], bits)
        last = top // length * length
        for place in (0, length - 1, length, last - 1, last, top):
            assert ((place * (multiplier % 2**bits) >> bits) + place) >> shift == place // length


def test_a_broadcast_numba_array_is_read_by_its_own_strides(emulated):
    device = emulated("interface")
    x = device.put(np.broadcast_to(np.arange(4.0), (3, 4)))
    x.__cuda_ndarray__, x.extra["strides"] = True, None
    assert device.get(fa.relu(x)).tolist() == [[0, 1, 2, 3]] * 3


def test_writing_a_tensor_tells_autograd(emulated):
    x = emulated("torch").put(X)
    fa.relu(x, out=x)
    assert x._version == 1


def test_bad_input_is_refused_before_anything_is_queued(emulated):
    device = emulated()
    x, foreign, tensor = device.put(X), emulated("interface").put, emulated("torch").put(X)
    tensor.requires_grad = True
    read_only, masked = foreign(X), foreign(X)
    read_only.extra["data"], masked.extra["mask"] = (read_only.address, True), x
    for error, message, call in [
        (TypeError, "bias is of type ndarray, on the host", lambda: fa.relu(x, bias=X)),
        (TypeError, "x is of type list, on the host", lambda: fa.relu([1], out=x)),
        (TypeError, "out is of type ndarray, on the host", lambda: fa.relu(x, out=X)),
        (TypeError, "dy is of type NoneType", lambda: fa.relu.backward(None, x=x)),
        (ValueError, "bias is on device 1", lambda: fa.relu(x, bias=emulated(index=1).put(X))),
        (TypeError, "x has dtype complex64", lambda: fa.relu(device.put(X + 0j))),
        (TypeError, "x has dtype >f4", lambda: fa.relu(foreign(X.astype(">f4")))),
        (TypeError, "result is float32", lambda: fa.relu(x, out=device.put(X.astype("e")))),
        (ValueError, "must broadcast", lambda: fa.relu(x, bias=device.put(X.T))),
        (ValueError, "overlap", lambda: fa.relu.value_and_grad(x, out=(x, x))),
        (ValueError, "read-only", lambda: fa.relu(x, out=read_only)),
        (TypeError, "has a mask", lambda: fa.relu(masked)),
        (ValueError, "unaligned", lambda: fa.relu(device.at(x.address + 1, (2,), "f4", (4,)))),
        (ValueError, r"x.detach\(\)", lambda: fa.relu(tensor)),
        (TypeError, "no memory", lambda: fa.relu(type(tensor)(0, (8,), "f4", (4,)))),
        (TypeError, "axis is", lambda: fa.softmax(x, (True,))),
        (ValueError, "beta=1e-60 is 0.0", lambda: fa.softplus(x, 1e-60)),
        (np.exceptions.AxisError, "axis 2", lambda: fa.softmax(x, 2)),
        (TypeError, "where has dtype float32", lambda: fa.softmax(x, where=x)),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert not device.driver.queue


def test_an_older_gpu_runs_all_but_the_half_types(emulated):
    device = emulated()
    device.driver.capability = (7, 5)
    assert_array_equal(device.get(fa.gelu(device.put(X))), fa.gelu(X))
    with pytest.raises(TypeError, match="float16 needs compute capability 8"):
        fa.gelu(device.put(X.astype(np.float16)))


def test_the_emulation_notices_an_out_of_bounds_store(emulated):
    device = emulated()
    device.driver.tamper = lambda text: re.sub(r"(st\.global\S*\s+\[%\w+)\]", r"\1+16]", text)
    with pytest.raises(DeviceError, match="out-of-bounds"):
        fa.relu(device.put(X))


def test_the_emulation_notices_a_misaligned_load(emulated, monkeypatch):
    monkeypatch.setattr(plan.math, "gcd", lambda *steps: 0)
    with pytest.raises(DeviceError, match="misaligned"):
        fa.relu(emulated().put(X.ravel()[1:9]))


@pytest.mark.parametrize(
    ("length", "barrier", "instead", "message"),
    [
        (4096, r"bar\.sync\s+0;", "", "no barrier"),
        (65_536, r"arrive\.aligned", "arrive.relaxed.aligned", "no barrier"),
        (65_536, r"barrier\.cluster\.wait\.aligned;", "", "may not have started"),
    ],
)
def test_the_emulation_notices_a_missing_barrier(emulated, length, barrier, instead, message):
    device = emulated()
    device.driver.tamper = lambda text: re.sub(barrier, instead, text, count=1)
    with pytest.raises(DeviceError, match=message):
        fa.softmax(device.put(np.zeros(length, np.float32)))


def test_the_cpu_side_imports_nothing_of_cuda():
    run("""
import sys, fastact as fa
fa.gelu([1.0]), fa.softmax([1.0]), fa.backend_for([1.0])
assert not {"cuda.bindings", "numba.cuda", "fastact.backends.cuda"} & set(sys.modules)
""")


@pytest.mark.parametrize("missing", ["numba_cuda", "cuda"])
def test_without_the_extra_the_error_gives_the_command(missing):
    run(f"""
import sys, types, pytest, fastact as fa
sys.modules[{missing!r}] = None
with pytest.raises(ImportError, match=r'pip install ".\\[cuda13\\]"'):
    fa.relu(types.SimpleNamespace(__cuda_array_interface__={{}}))
""")


def test_importing_numba_cuda_leaves_numpy_as_it_was():
    run("""
import numpy as np
import fastact.backends.cuda.toolkit
assert not hasattr(np, "row_stack")
""")
    run("""
import numba, numpy as np
np.row_stack = own = lambda arrays: np.vstack(arrays)
import fastact.backends.cuda.toolkit
assert np.row_stack is own
""")


def test_an_activation_inlines_into_a_users_kernel(emulated, dtype, rng):
    def kernel(x, y):
        i = cuda.threadIdx.x
        x[i], y[i] = fa.gelu.value_and_grad(x[i], bias=1)

    device, x = emulated(), rng.normal(0, 5, 64).astype(dtype)
    arrays = device.put(x, np.zeros_like(x))
    entrypoints.init_all()  # which cuda.jit does, and compile_ptx does not
    pointer = numba.types.CPointer(numba.from_dtype(dtype))
    text, _ = cuda.compile_ptx(kernel, (pointer, pointer), cc=(9, 0), launch_bounds=64)
    addresses = [np.uint64(array.address) for array in arrays]
    ptx.Launch(ptx.Kernel(text, device.driver.memory), (1, 1), 64, addresses).run()
    assert_array_equal(list(map(device.get, arrays)), fa.gelu.value_and_grad(x, bias=1))
