"""Long rows that are interleaved in memory give what they give one after another."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastact as fa
from tests.rounding import assert_rounded

# With a last turn of the strands that is whole, partial or alone in its segment, and of every size.
SHAPES = [(1, 1024, 3), (3, 257, 21), (2, 32_771, 2), (1, 2049, 100), (1, 9001, 128)]


def in_place(x, other, axis):
    own = x.copy()
    return fa.softmax(own, axis, out=own)


def loss(x, other, axis):
    labels = other.argmax(axis)
    return fa.softmax_cross_entropy.value_and_grad(x, labels, axis, weight=other.max(axis))[1]


CALLS = {
    "in place": in_place,
    "masked": lambda x, b, axis: fa.log_softmax(x, axis, bias=b[:1, :1, :1], where=b > -1),
    "logsumexp": lambda x, _, axis: fa.logsumexp(x, axis, keepdims=True),
    "backward": lambda x, dy, axis: fa.softmax.backward(dy, x=x, axis=axis),
    "from y": lambda y, dy, axis: fa.softmax.backward(dy, y=abs(y) / y.size, axis=axis),
    "loss": loss,
}


@pytest.mark.parametrize("name", CALLS)
def test_every_kind_of_operand(name, dtype, rng):
    for shape in SHAPES:
        x, other = rng.normal(0, 3, (2, *shape)).astype(dtype)
        x[0, -1, 0], x[-1, 5, -1] = 30, np.nan if shape[-1] > 3 else -np.inf
        apart = CALLS[name](*(a.swapaxes(1, 2).copy() for a in (x, other)), 2).swapaxes(1, 2)
        error = 8 * np.finfo(dtype).eps * abs(apart[np.isfinite(apart)]).max(initial=0)
        assert_allclose(CALLS[name](x, other, 1), apart, rtol=0, atol=error, err_msg=str(shape))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_sums_keep_their_bounds(dtype, rng):
    for shape in SHAPES:
        x, dy = rng.uniform(-3, 0, (2, *shape)).astype(dtype)
        exact, dy = x.astype(np.longdouble), dy / 64
        assert_rounded(fa.logsumexp(x, 1), np.log(np.exp(exact).sum(1)).astype(float), 2)
        dalpha = fa.prelu.backward(dy, x=x, alpha=np.ones(shape[-1], dtype))[1]
        assert_rounded(dalpha, (exact * dy).sum((0, 1)).astype(float), 2)
