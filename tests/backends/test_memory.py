import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastact as fa
from tests.awkward import SOME_CALLS, layouts


def peak_bytes(action):
    action()  # compiles
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("call", SOME_CALLS, ids=str)
def test_no_layout_or_cast_makes_a_temporary_array(call):
    x = np.ones((400, 500), np.float32)
    other = np.ones(500, np.int16)
    assert peak_bytes(lambda: call(x, other)) >= x.nbytes
    for name, awkward in layouts(x):
        out = (awkward, x)[: call.outputs]
        assert peak_bytes(lambda a=awkward, out=out: call(a, other, out)) < x.nbytes / 50, name


def test_the_halves_of_a_packed_array_count_as_apart():
    z = np.ones((400, 500))
    left, right = z[:, :250], z[:, 250:]
    assert peak_bytes(lambda: fa.tanh(left, out=right)) < z.nbytes / 50
    assert peak_bytes(lambda: fa.tanh.value_and_grad(left, out=(left, right))) < z.nbytes / 50


def test_an_overlapping_bias_is_copied_at_its_own_size():
    z = np.ones((400, 500))
    bias = np.broadcast_to(z[0], z.shape)
    assert peak_bytes(lambda: fa.tanh(z, bias=bias, out=z)) < z.nbytes / 50


def test_reused_memory_is_never_shared():
    x = np.zeros(50_000)
    held = []
    for i in range(40):
        held.append((i, fa.linear(x[: 49_990 + i % 11], bias=i)))
        fa.linear.value_and_grad(x, bias=-1)
        if i % 3 == 0:
            del held[len(held) // 2]
    assert all((y == i).all() for i, y in held)


def test_a_result_owns_its_aligned_data_and_can_be_resized():
    y = fa.linear(np.arange(50_000.0))
    assert y.flags.owndata
    assert y.ctypes.data % 4096 == 0
    y.resize(80_000, refcheck=False)
    assert_array_equal(y, np.concatenate([np.arange(50_000), np.zeros(30_000)]))


def test_other_arrays_keep_numpys_allocator_even_after_a_failure():
    with pytest.raises(MemoryError):
        fa.tanh(np.broadcast_to(0.0, (1 << 29, 1 << 29)))
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_calls_keep_no_reference_to_their_arrays():
    x, alpha = np.ones((2, 9))
    before = sys.getrefcount(x), sys.getrefcount(alpha), sys.getrefcount(x.dtype)
    for _ in range(100):
        fa.prelu.backward(x, x=x, alpha=alpha)
        fa.softmax(x, bias=alpha, out=x)
    assert (sys.getrefcount(x), sys.getrefcount(alpha), sys.getrefcount(x.dtype)) == before
