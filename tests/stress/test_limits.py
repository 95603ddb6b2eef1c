"""Memory caps, leaks, the edges of arrays, huge arrays and floating-point modes."""

import ctypes
import gc
import mmap
import platform
import sys
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import fastact as fa
from tests.accuracy.search import neighbourhoods
from tests.awkward import SOME_CALLS, hard_inputs
from tests.processes import run
from tests.references import VARIANTS
from tests.thorough import HEAVY, usually

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@on_linux
def test_a_file_larger_than_the_memory_cap_is_processed_in_place(tmp_path):
    run(f"""
import re, resource, numpy as np, pytest, fastact as fa
def both(x):
    fa.softmax(fa.sigmoid(x, out=x), out=x)
both(np.zeros((1024, 1024), "f4"))
used = int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (32 << 20),) * 2)
both(x := np.memmap({str(tmp_path / "x")!r}, "f4", "w+", shape=(32768, 1024)))
assert x.min() == x.max() == 1 / 1024
with pytest.raises(MemoryError):
    fa.sigmoid(x)
with pytest.raises(MemoryError):
    fa.sigmoid(x[1:], out=x[:-1])
assert x.min() == x.max() == 1 / 1024
""")


def resident_bytes():
    gc.collect()
    with open("/proc/self/statm") as status:
        return int(status.read().split()[1]) * mmap.PAGESIZE


@on_linux
def test_a_million_calls_leak_nothing():
    x, labels, wrong = np.ones((2, 70)), np.zeros(2, int), np.ones(3)
    calls = [
        *[lambda i: fa.elu.value_and_grad(x, i + 0.5)] * 10,
        *[lambda i: fa.softmax(x.T, bias=1, out=x.T)] * 4,
        lambda i: fa.prelu.backward(x, x=x, alpha=x[0]),
        lambda i: fa.softmax_cross_entropy(x, labels + i % 2 * 99),
        lambda i: fa.tanh.value_and_grad(x, out=(None, wrong)),
        lambda i: fa.tanh(x, bias=wrong),
        lambda i: fa.softplus(x, 0),
        lambda i: fa.tanh("text"),
    ]

    def after(rounds):
        for i in range(rounds):
            for call in calls:
                with suppress(TypeError, ValueError, IndexError):
                    call(i)
        return (
            resident_bytes(),
            sys.getallocatedblocks(),
            list(map(sys.getrefcount, (x, labels, wrong))),
        )

    before, later = after(1000), after(50_000)
    assert later[0] - before[0] < 2 << 20
    assert later[1] - before[1] < 1000
    assert later[2] == before[2]


@on_linux
def test_discarded_activations_leak_nothing():
    run("""
import weakref, numpy as np, fastact as fa
from tests.stress.test_limits import resident_bytes
def after(count):
    for gain in range(count):
        f = fa.activation(lambda x, a=1: a * x * gain)
        assert f(np.ones(3), 2).tolist() == [2 * gain] * 3
        gone, f = weakref.ref(f), None
        resident = resident_bytes()
        assert gone() is None
    return resident
before = after(3)
assert after(12) - before < 1 << 20
""")


def guarded_page():
    page = mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.uint8)
    for guard in (memory, memory[2 * page :]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), page, 0) == 0
    return memory[page : 2 * page]


@on_linux
@pytest.mark.parametrize("call", SOME_CALLS, ids=str)
def test_nothing_outside_an_array_is_touched(call, rng):
    pages = [guarded_page() for _ in range(4)]
    for dtype in (np.float16, np.float32, np.float64):
        for length in range(301):
            clean = rng.random((2, length)).astype(dtype)
            expected = call(*clean)
            for end in (np.s_[:length], np.s_[-length or mmap.PAGESIZE :]):
                x, other, *out = (page.view(dtype)[end] for page in pages)
                x[...], other[...] = clean
                assert np.array_equal(call(x, other, tuple(out)), expected)


@on_linux
def test_nor_outside_a_mask_or_a_row_of_lanes():
    flags, floats = guarded_page().view(bool), guarded_page().view(np.float32)
    for length in range(1, 301):
        for end in (np.s_[:length], np.s_[-length:]):
            assert (fa.softmax(floats[end], (), out=floats[end]) == 1).all()
            assert not fa.softmax(floats[end], where=flags[end]).any()


RESULTS, OPERANDS = 0x8000, 0x40  # MXCSR's FTZ and DAZ


@contextmanager
def flush_to_zero(what=RESULTS | OPERANDS):
    libm, saved = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(saved)
    libm.fesetenv((ctypes.c_uint32 * 8)(*saved[:7], saved[7] | what))
    try:
        yield
        assert np.float32(1e-38) / np.float32(8) == 0, "the call changed the mode"
    finally:
        libm.fesetenv(saved)


with_mxcsr = pytest.mark.skipif(
    (platform.libc_ver()[0], platform.machine()) != ("glibc", "x86_64"), reason="sets MXCSR"
)


@with_mxcsr
@pytest.mark.parametrize("setting", usually(VARIANTS, lambda s: s.name in HEAVY), ids=str)
def test_flush_to_zero_changes_no_result(setting, dtype, rng):
    x = np.append(hard_inputs(setting, dtype, rng), neighbourhoods(setting, dtype, 9))
    usual = setting.function.value_and_grad(x, **setting.parameters)
    for what in (RESULTS, OPERANDS, RESULTS | OPERANDS):
        with flush_to_zero(what):
            results = setting.function.value_and_grad(x, **setting.parameters)
        assert np.array(results).tobytes() == np.array(usual).tobytes()


@with_mxcsr
@pytest.mark.parametrize("direction", [0x400, 0x800, 0xC00], ids=["down", "up", "to 0"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_nor_does_the_direction_of_rounding(direction, dtype, rng):
    libm, x = ctypes.CDLL("libm.so.6"), rng.normal(0, 3, 1 << 20).astype(dtype)
    f = fa.activation(lambda x, gain=1.0: gain * fa.mish(x))  # which compiles under that mode
    usual = fa.activation(lambda x, gain=1.0: gain * fa.mish(x))(x[:999], 0.7).tobytes()
    libm.fesetround(direction)
    try:
        small, large = f(x[:999], 0.7), f(x, 0.7)
        assert libm.fegetround() == direction
    finally:
        libm.fesetround(0)
    assert small.tobytes() == large[:999].tobytes() == usual


@with_mxcsr
def test_nor_on_helpers_that_start_under_it():
    run(f"""
from {__name__} import fa, flush_to_zero, np
fa.backends.cpu.threads.usable_cpus = lambda: 3
fa.set_num_threads(3)
x = np.full(1 << 23, -100, np.float32)
with flush_to_zero():
    y = fa.sigmoid(x)
assert (y == fa.sigmoid(x[0])).all() and y.all()
""")


@pytest.mark.huge
def test_more_elements_than_32_bits_can_count():
    x = np.zeros(2**31 + 128, np.float32)
    fa.sigmoid(x, out=x)
    assert x.min() == x.max() == 0.5
    for shape, axis in (((-1,), 0), ((-1, 128), 0), ((2, -1), 0), ((-1, 128), 1)):
        rows = x.reshape(shape)
        fa.softmax(rows, axis, out=rows)
        assert x.min() == x.max() == pytest.approx(1 / rows.shape[axis], rel=1e-6, abs=0)
