from itertools import combinations

import numpy as np
import pytest
from mpmath import exp, fsum, mpf
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

import fastact as fa
from tests import references
from tests.awkward import broadcast_shapes, layouts, ways
from tests.references import ulps


def plain(x, axis, scale=1.0, bias=0.0, where=True):
    z = np.where(where, scale * x.astype(float) + bias, -inf)
    e = np.exp(z)
    return e / np.maximum(e.sum(axis, keepdims=True), 1e-300)


@pytest.mark.parametrize("length", [1, 2, 10, 63, 200])
@pytest.mark.parametrize("centre", [0, -0.4, -30, 37, 90, -700, 2047, 2060, -2047, 1e4, -1e9, 1e30])
def test_it_is_within_its_bound(length, centre, dtype, rng):
    for spread in (0.3, 4, 40, 300):
        row = (centre - abs(rng.normal(0, spread, length))).astype(dtype)
        exact = references.softmax(row.tolist())
        for y in ways(fa.softmax, row):
            assert (ulps(y, exact) <= 5 + (row.max() - row)).all()


@pytest.mark.parametrize(
    ("top", "rest"), [(0, -17), (0.3, -10.1), (2000.3, 1987), (9.7, 0.1), (-0.3, -16.4), (2, 2)]
)
def test_a_long_row_keeps_the_bound(top, rest, dtype):
    row = np.full(1 << 18, rest, dtype)
    row[0] = top
    small = exp(mpf(float(row[1])) - float(row[0]))
    total = 1 + (row.size - 1) * small
    for y in ways(fa.softmax, row):
        assert (y[1:] == y[1]).all()
        assert (ulps(y[:2], [1 / total, small / total]) <= [5, 5 + top - rest]).all()


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([-inf, -inf], [0, 0]),
        ([1, inf, -inf, inf, 3.4028234e38], [0, 0.5, 0, 0.5, 0]),
        ([1, nan, 500], [nan] * 3),
        ([nan, inf, -inf], [nan] * 3),
        ([-inf, nan], [nan] * 2),
        ([-3e38, 3e38], [0, 1]),
        ([-3e38, -3e38], [0.5, 0.5]),
    ],
)
@pytest.mark.parametrize("padding", [0, 130])
def test_special_rows(row, expected, padding, dtype):
    row = np.array(row + [-inf] * padding, dtype)
    for y in ways(fa.softmax, row):
        assert_array_equal(y, expected + [0 * expected[0]] * padding)


def test_a_lone_entry_gets_exactly_one(dtype, rng):
    assert (fa.softmax(rng.normal(0, 30, (5000, 1)).astype(dtype)) == 1).all()


def test_masked_entries_take_no_part_whatever_they_hold():
    x = np.array([[nan, 1, 1, inf], [1, 2, 3, 4], [nan, 1, 2, 3]])
    where = np.array([[0, 1, 1, 0], [0, 0, 0, 0], [1, 1, 0, 0]], bool)
    y = fa.softmax(x, where=where)
    assert_array_equal(y, [[0, 0.5, 0.5, 0], [0, 0, 0, 0], [nan, nan, 0, 0]])
    dy = np.where(where, [0, 1, 3, 0], nan)
    expected = [[0, -0.5, 0.5, 0], [0, 0, 0, 0], [nan, nan, 0, 0]]
    assert_array_equal(fa.softmax.backward(dy, x=x, where=where), expected)
    assert_array_equal(fa.softmax.backward(dy, y=y, where=where), expected)


@pytest.mark.parametrize("shape", [(3, 4, 5, 6), (2, 70, 3, 65)], ids=str)
def test_any_axes_of_any_layout(shape, dtype, rng):
    x = rng.normal(0, 2, shape).astype(dtype)
    for axis in [None, -2, *(axes for n in range(5) for axes in combinations(range(4), n))]:
        expected = plain(x, axis)
        for name, awkward in layouts(x):
            y = fa.softmax(awkward, axis, out=awkward)
            assert_allclose(y, expected, rtol=100 * np.finfo(dtype).eps, err_msg=f"{name} {axis}")


@pytest.mark.parametrize("axis", [-1, 0, 2, (1, 3)])
def test_scale_bias_and_where_broadcast(axis, dtype, rng):
    x = rng.normal(0, 2, (2, 3, 35, 70)).astype(dtype)
    for shape in broadcast_shapes(x.shape):
        bias, where = rng.normal(size=shape), np.asarray(rng.random(shape) < 0.7)
        expected = plain(x, axis, -0.5, bias, where)
        for name, mask in layouts(where):
            y = fa.softmax(x, axis, scale=-0.5, bias=bias, where=mask)
            assert y.dtype == dtype
            assert_allclose(y, expected, rtol=30 * np.finfo(dtype).eps, err_msg=f"{name} {shape}")


@pytest.mark.parametrize("length", [1, 10, 200])
@pytest.mark.parametrize(("centre", "size"), [(0, 1), (15, 1e35), (-200, 1e-20)])
def test_backward_is_the_vector_jacobian_product(length, centre, size, dtype, rng):
    x = rng.normal(centre, 1, length).astype(dtype)
    dy = rng.normal(0, size, length).astype(dtype)
    y = references.softmax((2 * x).tolist())
    mean = fsum(p * d for p, d in zip(y, dy.tolist(), strict=True))
    exact = [2 * p * (d - mean) for p, d in zip(y, dy.tolist(), strict=True)]
    terms = 2 * np.array(y, float) * abs(dy).max()  # the difference cancels
    for given in ({"x": x}, {"y": fa.softmax(x, scale=2)}):
        assert ulps(fa.softmax.backward(dy, scale=2, **given), exact, terms).max() <= 8


def test_backward_takes_the_bias(rng):
    x, bias, dy = rng.normal(size=(3, 4, 9))
    assert_array_equal(fa.softmax.backward(dy, x=x, bias=bias), fa.softmax.backward(dy, x=x + bias))


def test_a_row_with_nothing_in_it_has_no_gradient():
    assert_array_equal(fa.softmax.backward([1, inf], x=[-inf, -inf]), [0, 0])
    assert_array_equal(fa.softmax.backward([1, inf], y=[0, 0]), [0, 0])


def test_backward_takes_a_dy_of_any_size(dtype):
    huge = np.finfo(dtype).max * dtype(0.9)
    flat = np.zeros(1 << 15, dtype)
    assert abs(fa.softmax.backward(flat + huge / 64, x=flat)).max() < huge * np.finfo(dtype).eps
    x, dy = np.array([[0, -3], [huge, -huge]], dtype)
    y = fa.softmax(x)
    for given in ({"x": x}, {"y": y}):
        assert_allclose(fa.softmax.backward(dy, **given), 2 * y[0] * y[1] * dy, rtol=1e-5)


def test_backward_ignores_masked_entries_of_y():
    dx = fa.softmax.backward([1, 3, 9], y=[0.5, 0.5, nan], where=[True, True, False])
    assert_array_equal(dx, [-0.5, 0.5, 0])


def test_scale_and_bias_round_once():
    x, scale = np.float32([2**23 + 1, 0]), 1 + 2**-23  # the product is 2**23 + 2 + 2**-23
    y = fa.softmax(1024 * x, scale=scale, bias=[-1024 * (2**23 + 2), 0])
    assert y[0] - y[1] == pytest.approx(2**-14, rel=0.01)


def test_equal_entries_get_the_nearest_number_to_their_share(dtype, rng):
    x = rng.uniform(0, 9, (2000, 1)).astype(dtype)
    for length in (3, 7, 10):
        assert (fa.softmax(x.repeat(length, axis=1)) == dtype(1 / length)).all()


def test_a_saturated_row_has_no_spurious_gradient(dtype, rng):
    x = (rng.normal(0, 9, (500, 1)) + np.array([0, -900])).astype(dtype)
    assert not fa.softmax.backward(rng.normal(size=x.shape), x=x).any()


@pytest.mark.parametrize("f", [fa.softmax, fa.log_softmax])
@pytest.mark.parametrize("row", [[np.nan, 0, -np.inf], [np.nan, -800, -800], [0, -800, np.nan]])
def test_a_nan_reaches_the_gradients_of_entries_with_no_weight(f, row, dtype):
    x = np.array(row, dtype)
    assert np.isnan(f.backward(np.ones_like(x), x=x)).all()
