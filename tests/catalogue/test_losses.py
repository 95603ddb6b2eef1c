import tracemalloc

import numpy as np
import pytest
from mpmath import fsum, mpf
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import fastact as fa
from tests import references
from tests.awkward import hard_inputs, layouts
from tests.references import Setting, ulps

softmax_loss = fa.softmax_cross_entropy.value_and_grad
sigmoid_loss = fa.sigmoid_cross_entropy.value_and_grad


@pytest.mark.parametrize("length", [1, 2, 10, 200])
@pytest.mark.parametrize("centre", [0, -30, 50, -700, 1e4])
def test_the_softmax_loss_is_relatively_accurate(length, centre, dtype, rng):
    for lead in (0, 3, 25, 70):
        row = rng.normal(centre, 2, length).astype(dtype)
        row[0] += lead
        logs, p = references.log_softmax(row.tolist()), references.softmax(row.tolist())
        bound = 8 + np.ptp(row)
        for label in {0, length - 1}:
            exact = [*p[:label], -fsum(p[:label] + p[label + 1 :]), *p[label + 1 :]]
            for target in (label, np.arange(length) == label):
                loss, dlogits = softmax_loss(row, target)
                assert loss == fa.softmax_cross_entropy(row, target)
                assert ulps(np.asarray(loss), [-logs[label]]) <= bound
                assert ulps(dlogits, exact).max() <= bound


@pytest.mark.parametrize("axis", [-1, 0, 1, (0, 2), None])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_labels_and_probabilities_on_any_axis_and_layout(axis, smoothing, rng):
    x = rng.normal(0, 3, (5, 70, 33))
    logs = special.log_softmax(x, axis)
    rows = x.sum(axis, keepdims=True).shape
    classes = x.size // np.prod(rows)
    position = np.arange(classes).reshape(np.array(x.shape) // rows)
    labels, weight = rng.integers(classes, size=rows), rng.uniform(0, 2, rows)
    options = {"weight": weight.squeeze(), "label_smoothing": smoothing}
    soft = special.softmax(rng.normal(size=x.shape), axis)
    for target, spread in ((labels.squeeze(), position == labels), (soft, soft)):
        spread = (1 - smoothing) * spread + smoothing / classes
        for (name, a), (_, b) in zip(layouts(x), layouts(target), strict=False):
            loss, dlogits = softmax_loss(a, b, axis, out=a, **options)
            assert dlogits is a
            assert_allclose(loss, -(weight * spread * logs).sum(axis), 1e-13, 1e-15, err_msg=name)
            assert_allclose(dlogits, weight * (np.exp(logs) - spread), atol=1e-14, err_msg=name)


@pytest.mark.parametrize(
    ("shape", "axis"), [((70, 5), 1), ((70, 23), 1), ((3, 3000), 1), ((70, 100), 0)]
)
def test_the_gradient_may_overwrite_the_probabilities(shape, axis, dtype, rng):
    x, target = rng.uniform(size=(2, *shape)).astype(dtype)
    expected = softmax_loss(x, target, axis)
    for got, true in zip(softmax_loss(x, target, axis, out=target), expected, strict=True):
        assert_array_equal(got, true)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_an_ignored_row_gives_nothing_whatever_it_holds(smoothing):
    x = np.array([[0, 0], [nan, inf], [0, 0]], np.float32)
    for ignored in (-100, 1, 2**40):
        loss, dlogits = softmax_loss(
            x, [0, ignored, 0], ignore_index=ignored, label_smoothing=smoothing
        )
        assert_allclose(loss, np.log([2, 1, 2]), rtol=1e-6)
        assert_array_equal(dlogits[1], [0, 0])


@pytest.mark.parametrize(
    ("dtype", "label", "lookalike"),
    [("u8", 2**64 - 1, -1), ("i8", -1, 2**64 - 1), (">i8", 2**32, 0), ("u1", 156, -100)],
)
def test_a_label_is_not_taken_for_one_with_the_same_low_bits(dtype, label, lookalike):
    x, labels = np.zeros((2, 2), np.float32), np.array([1, label], dtype)
    assert_allclose(softmax_loss(x, labels, ignore_index=label)[0], np.log([2, 1]), rtol=1e-6)
    for ignored in (None, lookalike, label + 2**64):
        with pytest.raises(IndexError, match=f"label {label},"):
            softmax_loss(x, labels, ignore_index=ignored)


def test_special_rows():
    x = [[0, -inf], [0, -inf], [inf, 0], [inf, inf], [nan, 0], [0, nan]]
    labels = [0, 1, 0, 0, 0, 0]
    for target in (labels, np.eye(2)[labels]):
        loss, dlogits = softmax_loss(x, target)
        assert_allclose(loss, [0, inf, 0, np.log(2), nan, nan])
        assert_array_equal(dlogits, [[0, 0], [1, -1], [0, 0], [-0.5, 0.5], [nan] * 2, [nan] * 2])
        assert_array_equal(softmax_loss([[-inf, -inf]], target[:1])[1], [[0, 0]])


def test_labels_count_past_what_float32_can():
    x = np.zeros(2**24 + 2, np.float32)
    _, dlogits = softmax_loss(x, 2**24 + 1, out=x)
    assert np.flatnonzero(dlogits < 0).tolist() == [2**24 + 1]


def test_no_rows():
    loss, dlogits = softmax_loss(np.ones((0, 3)), [])
    assert (loss.shape, dlogits.shape) == ((0,), (0, 3))


def test_in_place_a_large_batch_needs_under_one_percent_more_memory():
    logits, labels = np.zeros((4096, 50_000), np.float32), np.arange(4096)
    softmax_loss(logits[:2], labels[:2])  # compiles
    tracemalloc.start()
    loss, _ = softmax_loss(logits, labels, out=logits)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < logits.nbytes / 100
    assert_allclose(loss, np.log(50_000), rtol=1e-6)


@pytest.mark.parametrize("target", [0, 1, 0.25])
def test_the_sigmoid_loss_is_relatively_accurate(target, dtype, rng):
    x = hard_inputs(Setting("softplus", {}), dtype, rng)[::3]
    (no, p, hessian, _), (yes, q, _, _) = (Setting("softplus", {}).exact(z) for z in (x, -x))
    t, results = mpf(target), sigmoid_loss(x, target, order=2)
    assert ulps(results[0], t * np.array(yes) + (1 - t) * np.array(no)).max() <= 3.5
    slope = (1 - t) * np.array(p) - t * np.array(q)
    assert ulps(results[1], slope, at_least=target % 1).max() <= 5
    assert ulps(results[2], hessian).max() <= 5
    assert_array_equal(fa.sigmoid_cross_entropy(x, target), results[0])


def test_the_sigmoid_loss_takes_weights_and_out(rng):
    x, weight = rng.normal(size=(2, 9, 40)).astype(np.float32)
    target = rng.random(40) < 0.5
    expected = weight * sigmoid_loss(x, target.astype(float))
    assert_array_equal(sigmoid_loss(x, target, weight=weight, out=x), expected)
    assert_array_equal(x, expected[1])
    assert np.isnan(sigmoid_loss([nan, 1], [0, nan])).all()
