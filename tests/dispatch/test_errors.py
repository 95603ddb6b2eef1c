import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn
from numpy.exceptions import AxisError
from numpy.lib.stride_tricks import as_strided

import fastact as fa
from tests.awkward import SOME_CALLS

X = np.ones((2, 3))
loss = fa.softmax_cross_entropy.value_and_grad


class Labelled:
    __array_ufunc__ = None

    def __array__(self, dtype=None, copy=None):
        return X


class OnDevice:
    def __init__(self):
        self.__cuda_array_interface__ = {}


REFUSED = [
    (TypeError, "x has dtype complex128", lambda out: fa.tanh(X + 0j, out=out)),
    (TypeError, "x has dtype float8", lambda out: fa.tanh(X.astype(float8_e4m3fn), out=out)),
    (TypeError, "result is bfloat16", lambda out: fa.tanh(X.astype(bfloat16), out=X.astype("e"))),
    (TypeError, "x has dtype <U1", lambda out: fa.tanh("a", out=out)),
    (TypeError, "x has dtype object", lambda out: fa.tanh(X.astype(object), out=out)),
    (TypeError, "x has dtype timedelta64", lambda out: fa.tanh(X.astype("m8[s]"), out=out)),
    (TypeError, "x is of type NoneType", lambda out: fa.tanh(None, out=out)),
    (TypeError, "dy is of type NoneType", lambda out: fa.tanh.backward(None, x=X, out=out)),
    (TypeError, "out has no mask", lambda out: fa.tanh(np.ma.array(X, mask=X), out=out)),
    (TypeError, "x is of type Labelled", lambda out: fa.tanh(Labelled(), out=out)),
    (TypeError, "x is.*on the host", lambda out: fa.tanh(X, bias=OnDevice(), out=out)),
    (ValueError, "x cannot be made an array", lambda out: fa.tanh([[1], [1, 2]], out=out)),
    (ValueError, r"x \(2, 3\), bias \(2,\)", lambda out: fa.tanh(X, bias=[1, 2], out=out)),
    (ValueError, r"alpha \(2,\)", lambda out: fa.prelu(X, [1, 2], out=out)),
    (TypeError, "alpha is of type ndarray.*out=", lambda out: fa.elu(X, out)),
    (TypeError, "alpha is of type ndarray", lambda out: fa.elu(X, np.ones(1), out=out)),
    (TypeError, "alpha is of type str", lambda out: fa.elu(X, "1", out=out)),
    (TypeError, "alpha is of type NoneType", lambda out: fa.elu(X, None, out=out)),
    (TypeError, "alpha is of type complex", lambda out: fa.elu(X, 1j, out=out)),
    (TypeError, "too many positional", lambda out: fa.tanh(X, out)),
    (TypeError, r"elu\(x, alpha=1.0.*'beta'", lambda out: fa.elu(X, beta=1, out=out)),
    (TypeError, "multiple values.*'alpha'", lambda out: fa.elu(X, 1, alpha=1, out=out)),
    (ValueError, "alpha is nan", lambda out: fa.elu(X, np.nan, out=out)),
    (ValueError, "alpha is inf", lambda out: fa.elu(X, 10**400, out=out)),
    (ValueError, "beta is 0.0", lambda out: fa.softplus(X, 0, out=out)),
    (ValueError, "beta=1e-60 is 0.0 in float32", lambda out: fa.softplus(X.astype("f"), 1e-60)),
    (ValueError, "alpha=1e.60 is inf in float32", lambda out: fa.elu(X.astype("f"), 1e60)),
    (ValueError, "approximate is 'erf'", lambda out: fa.gelu(X, "erf", out=out)),
    (TypeError, "approximate is of type ndarray", lambda out: fa.gelu(X, out)),
    (ValueError, "order is 4", lambda out: fa.tanh.grad(X, order=4, out=out)),
    (ValueError, "order is 0", lambda out: fa.tanh.value_and_grad(X, order=0, out=(out, None))),
    (TypeError, "out is of type list", lambda out: fa.tanh(X, out=[out])),
    (TypeError, "must be a tuple of 2", lambda out: fa.tanh.value_and_grad(X, out=out)),
    (ValueError, "out is a tuple of 1", lambda out: fa.tanh.value_and_grad(X, out=(out,))),
    (ValueError, "overlap", lambda out: fa.tanh.value_and_grad(X, out=(out, out[::-1]))),
    (ValueError, "given neither", lambda out: fa.tanh.backward(X, out=out)),
    (ValueError, "given both", lambda out: fa.tanh.backward(X, x=X, y=X, out=out)),
    (ValueError, "bias=.*x=", lambda out: fa.tanh.backward(X, y=X, bias=1, out=out)),
    (ValueError, "given neither", lambda out: fa.softmax.backward(X, out=out)),
    (ValueError, "bias=.*x=", lambda out: fa.softmax.backward(X, y=X, bias=1, out=out)),
    (ValueError, r"out\[1\].* \(\)", lambda out: fa.prelu.backward(X, x=X, out=(None, out))),
    (AxisError, "axis 2 is out of bounds", lambda out: fa.softmax(X, 2, out=out)),
    (AxisError, "axis -3 is out of bounds", lambda out: fa.softmax(X, (0, -3), out=out)),
    (ValueError, "repeated axis", lambda out: fa.softmax(X, (1, -1), out=out)),
    (TypeError, "axis is 1.0", lambda out: fa.softmax(X, 1.0, out=out)),
    (TypeError, "axis is True", lambda out: fa.softmax(X, True, out=out)),
    (TypeError, "axis is ''", lambda out: fa.softmax(X, "", out=out)),
    (AxisError, "axis 1180591", lambda out: fa.softmax(X, 2**70, out=out)),
    (TypeError, "where has dtype float64", lambda out: fa.softmax(X, where=X, out=out)),
    (TypeError, "scale is of type ndarray", lambda out: fa.softmax(X, scale=X, out=out)),
    (ValueError, "scale is inf", lambda out: fa.softmax(X, scale=np.inf, out=out)),
    (ValueError, "alpha is 0.0", lambda out: fa.celu(X, 0, out=out)),
    (ValueError, "min_val is 2.0", lambda out: fa.hardtanh(X, 2, 1, out=out)),
    (ValueError, "lambd is -1.0", lambda out: fa.softshrink(X, -1, out=out)),
    (ValueError, r"gate \(2, 3\), up \(2,\)", lambda out: fa.swiglu(X, [1, 2], out=out)),
    (ValueError, "pass the input as x=", lambda out: fa.logsumexp.backward(1, y=X, out=out)),
    (ValueError, r"dy has shape \(3,\)", lambda out: fa.logsumexp.backward(X[0], x=X, out=out)),
    (IndexError, "label 3, but.* 0 to 2", lambda out: loss(X, [0, 3], out=out)),
    (IndexError, "label -1", lambda out: loss(X, [0, -1], ignore_index=-100, out=out)),
    (TypeError, "target has dtype float64", lambda out: loss(X, [0.0, 1.0], out=out)),
    (TypeError, "dtype .*point", lambda out: loss(X, np.zeros(2, [("point", "f4")]), out=out)),
    (ValueError, r"target has shape \(3,\)", lambda out: loss(X, [0, 1, 2], out=out)),
    (ValueError, r"target has shape \(2, 1\)", lambda out: loss(X, [[0], [1]], out=out)),
    (ValueError, r"target has shape \(1,\)", lambda out: loss(X, [0], out=out)),
    (ValueError, "masked logits", lambda out: loss(np.ma.array(X, mask=X), X, label_smoothing=0.1)),
    (ValueError, r"weight has shape \(3,\)", lambda out: loss(X, [0, 1], weight=X[0], out=out)),
    (ValueError, "label_smoothing is 2", lambda out: loss(X, X, label_smoothing=2.0, out=out)),
    (ValueError, "needs labels", lambda out: loss(X, X, ignore_index=0, out=out)),
    (ValueError, "order is 3", lambda out: fa.sigmoid_cross_entropy.value_and_grad(X, X, order=3)),
]  # fmt: skip


@pytest.mark.parametrize(("error", "message", "call"), REFUSED, ids=[row[1] for row in REFUSED])
def test_bad_input_is_named_before_anything_is_written(error, message, call):
    out = np.full(X.shape, 7.0)
    with pytest.raises(error, match=message):
        call(out)
    assert (out == 7).all()


@pytest.mark.parametrize("call", SOME_CALLS, ids=str)
def test_a_bad_out_is_refused_before_anything_is_written(call):
    memory = np.full(12, 7.0)
    good = np.full(X.shape, 7.0)
    for error, message, bad in [
        (TypeError, "out.* has dtype float32.*float64", np.empty(X.shape, np.float32)),
        (ValueError, r"shape \(2, 2, 3\).*\(2, 3\)", memory.reshape(2, 2, 3)),
        (ValueError, r"shape \(3, 2\).*\(2, 3\)", memory[:6].reshape(3, 2)),
        (ValueError, "read-only", as_strided(memory, X.shape, (24, 8), writeable=False)),
        (ValueError, "overlaps itself", as_strided(memory, X.shape, (0, 8))),
        (ValueError, "overlaps itself", as_strided(memory, X.shape, (16, 8))),
    ]:
        with pytest.raises(error, match=message):
            call(X, X, (good, bad)[-call.outputs :])
    assert (memory == 7).all()
    assert (good == 7).all()


def test_axes_that_interleave_without_overlap_are_accepted():
    out = as_strided(np.zeros(8), X.shape, (24, 16))
    assert (fa.relu(X, out=out) == 1).all()
