import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastact as fa
from tests.awkward import SHAPES, broadcast_shapes, layouts


@pytest.mark.parametrize("shape", [*SHAPES, (9, 20, 7, 7)], ids=str)
def test_backward_sums_dalpha_to_the_shape_of_alpha(shape, dtype, rng):
    # Small integers, so that any order of summing is exact.
    x, dy = (np.array(rng.integers(-9, 9, shape), dtype) for _ in range(2))
    for alpha_shape in broadcast_shapes(shape):
        alpha = rng.uniform(-1, 1, alpha_shape)
        padded = (1,) * (x.ndim - alpha.ndim) + alpha_shape
        axes = tuple(axis for axis, length in enumerate(padded) if length == 1)
        expected = np.sum(dy * np.minimum(x, 0), axes).reshape(alpha_shape)
        blanks = layouts(np.full(alpha_shape, np.nan, dtype))
        for (name, awkward), (_, dalpha) in zip(layouts(x), blanks, strict=False):
            dx, fresh = fa.prelu.backward(dy, x=awkward, alpha=alpha)
            assert_array_equal(dx, dy * np.where(x > 0, 1, alpha.astype(dtype)), name)
            assert_array_equal(np.asarray(fresh), expected, name, strict=True)
            fa.prelu.backward(dy, x=x, alpha=alpha, out=(None, dalpha))
            assert_array_equal(dalpha, expected)


@pytest.mark.parametrize("columns", [1, 3, 40])
def test_a_long_sum_keeps_its_small_terms(columns, dtype):
    dy = np.full((100_000, columns), np.finfo(dtype).eps / 3, dtype)
    dy[0] = 1
    _, dalpha = fa.prelu.backward(dy, x=-np.ones_like(dy), alpha=np.ones(columns))
    assert_allclose(dalpha, -math.fsum(dy[:, 0].tolist()), rtol=2 * np.finfo(dtype).eps)


def test_an_infinite_term_gives_an_infinite_sum(dtype):
    x = np.array([-1, -np.inf, np.inf], dtype)
    assert fa.prelu.backward(1, x=x)[1] == -np.inf


def test_alpha_may_be_larger_than_x():
    dx, dalpha = fa.prelu.backward(2, x=-3.0, alpha=[0.5, 0.25])
    assert (dx.tolist(), dalpha.tolist()) == ([1, 0.5], [-6, -6])


def test_both_gradients_may_overwrite_inputs(rng):
    x, dy = rng.normal(size=(2, 50, 70))
    alpha = rng.normal(size=70)
    expected = fa.prelu.backward(dy, x=x, alpha=alpha)
    fa.prelu.backward(dy, x=x, alpha=alpha, out=(dy, alpha))
    assert_array_equal(dy, expected[0])
    assert_array_equal(alpha, expected[1])


def test_an_element_above_zero_has_no_say_in_dalpha():
    assert fa.prelu.backward([np.inf, 1.0], x=[1.0, -1.0])[1] == -1


def test_dalpha_may_overwrite_part_of_x():
    memory = -np.arange(1.0, 2050)
    x = np.lib.stride_tricks.sliding_window_view(memory, 2048)[::-1]
    expected = x.sum(axis=0)
    fa.prelu.backward(1, x=x, alpha=np.ones(2048), out=(None, memory[1:]))
    assert_array_equal(memory[1:], expected)
