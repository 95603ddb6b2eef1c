"""log_softmax and logsumexp."""

from itertools import combinations

import numpy as np
import pytest
from mpmath import exp, fsum, log1p
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import fastact as fa
from tests import references
from tests.awkward import broadcast_shapes, layouts, ways
from tests.references import ulps


@pytest.mark.parametrize("length", [1, 2, 10, 200])
@pytest.mark.parametrize("centre", [0, -0.4, -2.3, -30, 90, -700, 2060, -2047, 1e4, 1e30])
def test_they_are_within_their_bounds(length, centre, dtype, rng):
    for spread in (0.3, 4, 40, 300):
        row = (centre - abs(rng.normal(0, spread, length))).astype(dtype)
        logs, below = references.log_softmax(row.tolist()), row.max() - row
        total = float(row.max()) - max(logs)
        for y in ways(fa.log_softmax, row):
            # The top entry's is the others' weight, which softmax's bound covers.
            assert (ulps(y, logs) <= 5 + (below == 0) * np.sort(below)[:2].max()).all()
        for y in ways(fa.logsumexp, row):
            assert ulps(np.asarray(y), [total], abs(row.max())) <= 5
        for y in ways(lambda x, axis: fa.logsumexp.value_and_grad(x, axis)[1], row):
            assert (ulps(y, references.softmax(row.tolist())) <= 5 + below).all()


@pytest.mark.parametrize(("rest", "count"), [(-87.748024, 3), (-94, 1000), (-98.6, 50_000)])
def test_a_peak_of_zero_keeps_the_weight_of_entries_far_below(rest, count):
    row = np.float32([0] + [rest] * count)
    exact = [log1p(count * exp(float(row[1])))]
    for y in ways(fa.logsumexp, row):
        assert ulps(np.asarray(y), exact) <= 5
    assert ulps(-fa.log_softmax(row)[:1], exact) <= 5
    assert ulps(fa.softmax_cross_entropy(row[None], [0]), exact) <= 5


def test_a_top_entry_keeps_the_bound_from_a_tie_to_a_clear_lead(dtype, rng):
    for lead in [0, *np.geomspace(1e-7, 0.1, 40)]:
        row = (rng.normal(0, 9) - np.array([0, lead, 7, 9])).astype(dtype)
        for y in ways(fa.log_softmax, row):
            assert ulps(y, references.log_softmax(row.tolist())).max() <= 5


@pytest.mark.parametrize(
    ("row", "logs", "total", "slopes"),
    [
        ([-inf, -inf], [-inf, -inf], -inf, [0, 0]),
        ([1, inf, inf], [-inf, -np.log(2), -np.log(2)], inf, [0, 0.5, 0.5]),
        ([1, nan, 500], [nan] * 3, nan, [nan] * 3),
        ([nan, inf], [nan] * 2, nan, [nan] * 2),
        ([-inf, nan], [nan] * 2, nan, [nan] * 2),
        ([-inf, 2.0**127], [-inf, 0], 2.0**127, [0, 1]),
    ],
)
def test_special_rows(row, logs, total, slopes, dtype):
    row = np.array(row, dtype)
    for function, expected in [
        (fa.log_softmax, logs),
        (fa.logsumexp, total),
        (lambda x, axis: fa.logsumexp.backward(1, x=x, axis=axis), slopes),
    ]:
        for y in ways(function, row):
            assert_allclose(y, expected, rtol=1e-6)


def test_any_axes_of_any_layout(rng):
    x = rng.normal(0, 2, (2, 70, 3, 33))
    for axis in [None, -2, *(axes for n in range(5) for axes in combinations(range(4), n))]:
        for keepdims in (False, True):
            expected = special.logsumexp(x, axis, keepdims=keepdims)
            for name, awkward in layouts(x):
                total = fa.logsumexp(awkward, axis, keepdims=keepdims)
                assert_allclose(total, expected, atol=1e-14, err_msg=f"{name} {axis}", strict=True)
            dy = rng.normal(size=expected.shape)
            spread = dy.reshape(x.sum(axis, keepdims=True).shape)
            dx = fa.logsumexp.backward(dy, x=x, axis=axis, keepdims=keepdims)
            assert_allclose(dx, spread * special.softmax(x, axis), rtol=1e-13)


@pytest.mark.parametrize("axis", [-1, 0, (0, 2)])
def test_scale_bias_and_where_broadcast(axis, rng):
    x, dy = rng.normal(0, 2, (2, 3, 35, 70))
    for shape in broadcast_shapes(x.shape):
        bias, where = rng.normal(size=shape), np.asarray(rng.random(shape) < 0.7)
        options = {"axis": axis, "scale": -0.5, "bias": bias, "where": where}
        z, p = np.where(where, bias - 0.5 * x, -inf), fa.softmax(x, **options)
        total, slopes = fa.logsumexp.value_and_grad(x, keepdims=True, **options)
        with np.errstate(all="ignore"):
            assert_allclose(total, np.log(np.exp(z).sum(axis, keepdims=True)), atol=1e-14)
            assert_allclose(y := fa.log_softmax(x, **options), np.log(p), atol=1e-14)
        assert_allclose(slopes, -0.5 * p, rtol=1e-14)
        expected = -0.5 * (dy * where - p * (dy * where).sum(axis, keepdims=True))
        assert_allclose(fa.log_softmax.backward(dy, x=x, **options), expected, atol=1e-13)
        from_y = fa.log_softmax.backward(dy, y=y, **options | {"bias": None})
        assert_allclose(from_y, expected, atol=1e-13)


def test_backward_keeps_a_dominant_entrys_small_gradient(dtype):
    x, dy = np.array([[30, 0, 1], [1, 0, 0]], dtype)
    p = references.softmax(x.tolist())
    exact = [fsum(p[1:]), -p[1], -p[2]]
    for given in ({"x": x}, {"y": fa.log_softmax(x)}):
        assert ulps(fa.log_softmax.backward(dy, **given), exact).max() <= 35


@pytest.mark.parametrize("length", [1, 2, 10, 200])
@pytest.mark.parametrize("size", [1, 1e-25, 1e30])
def test_backward_from_y_is_the_vector_jacobian_product(length, size, dtype, rng):
    for lead in (0, 0.6, 3, 6, 9, 40):
        x, dy = rng.normal(0, 1, length), rng.normal(0, size, length).astype(dtype)
        x[0] += lead
        y = fa.log_softmax(x.astype(dtype))
        shares, total = [exp(log) for log in y.tolist()], fsum(dy.tolist())
        exact = [d - p * total for p, d in zip(shares, dy.tolist(), strict=True)]
        terms = abs(dy) + np.array(shares, float) * abs(dy).sum()
        assert ulps(fa.log_softmax.backward(dy, y=y), exact, terms).max() <= 3


@pytest.mark.parametrize("source", ["x", "y"])
def test_backward_takes_a_dy_of_any_size(source, dtype):
    huge = float(np.finfo(dtype).max) * 0.9
    for shares, dy, expected in [
        ([0.25] * 4, [huge, huge, huge, 0], [huge / 4] * 3 + [-0.75 * huge]),
        ([0.75, 0.25], [huge, huge], [-huge / 2, huge / 2]),
        ([1, 1e-30], [huge, 1], [1e-30 * huge, -1e-30 * huge]),
        ([0.75, 0.125, 0.125, 0], [1, inf, 2, 3], [-inf, nan, -inf, 3]),
        ([0.5, 0.5, 0], [1, nan, 3], [nan, nan, 3]),
        ([0, 0], [huge, inf], [0, 0]),
    ]:
        with np.errstate(divide="ignore"):
            logs = np.log(shares).astype(dtype)
        logs[0] = logs[0] or -1e-30
        dx = fa.log_softmax.backward(np.array(dy, dtype), **{source: logs})
        assert_allclose(dx, expected, rtol=2e-5)


def test_backward_takes_y_as_given_though_its_shares_add_up_to_more_than_one(dtype):
    for size in (1, 0.9 * float(np.finfo(dtype).max)):
        dx = fa.log_softmax.backward(np.full(2, size, dtype), y=np.full(2, -0.125, dtype))
        assert_allclose(dx, size * (1 - 2 * np.exp(-0.125)), rtol=1e-6)


def test_backward_from_y_keeps_nan():
    assert np.isnan(fa.log_softmax.backward([1, 2], y=[nan, nan])).all()
    assert_array_equal(
        fa.log_softmax.backward([1, 2], y=[nan, -inf], where=[True, False]), [nan, 0]
    )


def test_rows_with_nothing_in_them():
    assert_array_equal(fa.logsumexp(np.ones((3, 0))), [-inf] * 3)
    assert_array_equal(fa.logsumexp([nan, 1], where=False), -inf)
    assert_array_equal(fa.log_softmax.backward([1, 2], x=[-inf, -inf]), [0, 0])
    assert_array_equal(fa.log_softmax.backward([1, 2], y=[-inf, -inf]), [0, 0])


def test_logsumexp_may_overwrite_its_input(rng):
    x = rng.normal(size=(40, 300))
    total, slopes = fa.logsumexp.value_and_grad(x)
    assert_array_equal(fa.logsumexp.value_and_grad(own := x.copy(), out=(None, own))[1], slopes)
    assert_array_equal(fa.logsumexp(x, out=x[:, 0]), total)
