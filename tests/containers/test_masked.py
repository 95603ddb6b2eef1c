import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy import nan

import fastact as fa

X = np.ma.array([[-1, nan, -1], [nan, nan, nan]], mask=[[0, 1, 0], [1, 1, 1]], fill_value=9)


def test_a_result_is_masked_where_any_input_is_and_has_its_own_mask():
    y, slope = fa.relu.value_and_grad(X, bias=np.ma.array([2, 2, 2], mask=[0, 0, 1]))
    assert y.tolist() == slope.tolist() == [[1, None, None], [None] * 3]
    fa.relu(X)[0, 0] = y[0, 0] = np.ma.masked
    assert (X.count(), slope.count(), y.fill_value) == (2, 1, 9)
    assert fa.relu(np.ma.masked) is np.ma.masked


def test_sums_leave_masked_entries_out():
    assert fa.softmax(X).tolist() == [[0.5, None, 0.5], [None] * 3]
    assert fa.softmax(X, where=[True, True, False])[0].tolist() == [1, None, 0]
    assert fa.logsumexp(X).tolist() == [np.log(2) - 1, None]
    assert fa.softmax_cross_entropy(X, [0, 0]).tolist() == [np.log(2), None]
    assert fa.prelu.backward(1, x=X, alpha=np.ones(3))[1].tolist() == [-1, None, -1]


def test_a_masked_label_masks_its_row():
    loss = fa.softmax_cross_entropy(np.zeros((2, 1)), np.ma.array([0, 99], mask=[0, 1]))
    assert loss.tolist() == [0, None]


def test_out_takes_the_mask():
    out = np.ma.masked_all(X.shape)
    assert fa.relu(X, out=out).tolist() == [[0, None, 0], [None] * 3]
    assert fa.relu(np.ones(X.shape), out=out).count() == 6


def test_the_masked_constant_masks_all_that_it_meets():
    assert fa.relu(np.ones(2), bias=np.ma.masked).tolist() == [None, None]
    assert fa.logsumexp.backward(np.ma.masked, x=np.ones(2)).tolist() == [None, None]


def test_bfloat16():
    x = np.ma.array(np.array([-1, 5, -1], bfloat16), mask=[0, 1, 0])
    for y, value in ((fa.relu(x), 0), (fa.softmax(x), 0.5)):
        assert (y.dtype, y.astype(float).tolist()) == (bfloat16, [value, None, value])


def test_where_must_still_be_boolean():
    with pytest.raises(TypeError, match="where has dtype int64"):
        fa.softmax(X, where=np.array([2, -1, 2]))
