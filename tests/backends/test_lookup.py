"""Large calls on half types come from tables, which must not show in any result."""

import gc
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastact as fa
from tests.awkward import layouts
from tests.rounding import HALVES

pytestmark = pytest.mark.parametrize("half", HALVES)

TABLE_BYTES = 4 << 16


@pytest.fixture
def f():
    """With no tables yet, and long enough to get one on every instruction set."""
    return fa.activation(lambda x, gain=1.0: fa.mish(x) * gain)


@pytest.fixture
def x(half, rng):
    """Every input, 17 times: enough for one call to fill a table."""
    return rng.permutation(np.arange(17 << 16).astype(np.uint16)).view(half)


def computed(call, x, *numbers):
    """In calls too small for a table."""
    every = np.arange(1 << 16, dtype=np.uint16).view(x.dtype).reshape(16, -1)
    found = np.hstack([np.atleast_2d(call(piece, *numbers)) for piece in every])
    return found[:, x.view(np.uint16)]


def assert_same_bits(results, expected):
    got = np.array(results).astype(expected.dtype).reshape(expected.shape)
    np.testing.assert_array_equal(got.view(np.uint16), expected.view(np.uint16))


def test_any_layout_and_in_place(f, x):
    for call in (f, f.grad, f.value_and_grad):
        assert_same_bits(call(x), computed(call, x))
        for shape in [(70_001,), (9000, 3), (161, 203)]:
            plain = x[: np.prod(shape)].reshape(shape)
            expected = computed(call, plain)
            for name, awkward in layouts(plain):
                if "endian" not in name or x.dtype == np.float16:
                    assert_same_bits(call(awkward), expected)
                    out = (None, awkward)[-len(expected) :]
                    assert_same_bits(call(awkward, out=out), expected)
        for repeated in (x[:200], x[:200, None], x[0]):
            spread = np.broadcast_to(repeated, (200, 200))
            assert_same_bits(call(spread), computed(call, spread))


def test_a_table_serves_only_its_own_parameters(f, x):
    for gain in (2.0, 3.0, 0.0, -0.0, 2.0):
        for part in (x[:20_000], x):
            assert_same_bits(f(part, gain), computed(f, part, gain))


def test_callers_on_several_threads(f, x):
    gains = [1.5, 1.5, 1.5, 2.5] * 6
    expected = {gain: computed(f, x, gain) for gain in set(gains)}
    with ThreadPoolExecutor(4) as pool:
        for gain, result in zip(gains, pool.map(lambda gain: f(x, gain), gains), strict=True):
            assert_same_bits(result, expected[gain])


def test_one_table_is_kept_and_only_after_much_use(f, x):
    def held_after(part, gains):
        for gain in gains:
            f(part, gain, out=part)
        gc.collect()
        return round(tracemalloc.get_traced_memory()[0] / TABLE_BYTES)

    f(x[:9])
    tracemalloc.start()
    try:
        assert held_after(x[:100_000], range(20)) == 0
        assert held_after(x[:100_000], [1] * 20) == 1
        assert held_after(x, range(5)) == 1
    finally:
        tracemalloc.stop()
