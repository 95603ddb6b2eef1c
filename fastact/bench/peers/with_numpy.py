"""Plain expressions, for `xp` as NumPy or CuPy. np.where is slow on signs it cannot predict."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from fastact.bench.cases import ROW_FUNCTIONS, Case
from fastact.bench.peers import Contenders

Steps = Iterator[Any]
"""The value, and then, only if it is asked for, the derivative."""

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
ROOT_2_OVER_PI = math.sqrt(2 / math.pi)


def linear(xp: Any, x: Any) -> Steps:
    yield x.copy()
    yield xp.ones_like(x)


def step(xp: Any, x: Any) -> Steps:
    yield (x >= 0).astype(x.dtype)
    yield xp.zeros_like(x)


def sigmoid(xp: Any, x: Any) -> Steps:
    yield (y := 1 / (1 + xp.exp(-x)))
    yield y * (1 - y)


def tanh(xp: Any, x: Any) -> Steps:
    yield (y := xp.tanh(x))
    yield 1 - y * y


def relu(xp: Any, x: Any) -> Steps:
    yield xp.maximum(x, 0)
    yield (x > 0).astype(x.dtype)


def leaky_relu(xp: Any, x: Any, alpha: Any = 0.01) -> Steps:
    yield xp.maximum(x, alpha * x)
    yield xp.maximum((x > 0).astype(x.dtype), alpha)


def elu(xp: Any, x: Any) -> Steps:
    left = xp.expm1(xp.minimum(x, 0))
    yield xp.maximum(x, left)
    yield left + 1


def selu(xp: Any, x: Any) -> Steps:
    left = SELU_SCALE * SELU_ALPHA * xp.expm1(xp.minimum(x, 0))
    yield SELU_SCALE * xp.maximum(x, 0) + left
    yield left + SELU_SCALE * SELU_ALPHA + (x > 0).astype(x.dtype) * (SELU_SCALE * (1 - SELU_ALPHA))


def softplus(xp: Any, x: Any) -> Steps:
    yield xp.log1p(e := xp.exp(x))
    yield e / (1 + e)


def gelu_tanh(xp: Any, x: Any) -> Steps:
    square = x * x
    gate = 0.5 + 0.5 * xp.tanh(x * (ROOT_2_OVER_PI + ROOT_2_OVER_PI * 0.044715 * square))
    yield (y := x * gate)
    yield gate + y * (1 - gate) * (2 * ROOT_2_OVER_PI + 6 * ROOT_2_OVER_PI * 0.044715 * square)


def gelu_sigmoid(xp: Any, x: Any) -> Steps:
    gate = 1 / (1 + xp.exp(-1.702 * x))
    yield (y := x * gate)
    yield gate + 1.702 * y * (1 - gate)


def silu(xp: Any, x: Any) -> Steps:
    gate = 1 / (1 + xp.exp(-x))
    yield (y := x * gate)
    yield gate + y * (1 - gate)


def mish(xp: Any, x: Any) -> Steps:
    gate = xp.tanh(xp.log1p(e := xp.exp(x)))
    yield x * gate
    yield gate + x * (1 - gate * gate) * e / (1 + e)


def exp(xp: Any, x: Any) -> Steps:
    yield (y := xp.exp(x))
    yield y.copy()


def log_sigmoid(xp: Any, x: Any) -> Steps:
    yield -xp.log1p(e := xp.exp(-x))
    yield e / (1 + e)


def tanhshrink(xp: Any, x: Any) -> Steps:
    yield x - (t := xp.tanh(x))
    yield t * t


def softsign(xp: Any, x: Any) -> Steps:
    yield x / (size := 1 + xp.abs(x))
    yield 1 / (size * size)


def squareplus(xp: Any, x: Any) -> Steps:
    yield (y := 0.5 * (x + (root := xp.sqrt(x * x + 4))))
    yield y / root


def relu_squared(xp: Any, x: Any) -> Steps:
    yield (part := xp.maximum(x, 0)) * part
    yield part + part


def hardtanh(xp: Any, x: Any, low: float = -1, high: float = 1) -> Steps:
    yield (y := xp.clip(x, low, high))
    yield (y == x).astype(x.dtype)


def hardsigmoid(xp: Any, x: Any, slope: float = 1 / 6) -> Steps:
    yield (y := xp.clip(line := slope * x + 0.5, 0, 1))
    yield (y == line).astype(x.dtype) * slope


def hardswish(xp: Any, x: Any) -> Steps:
    gate = xp.clip(line := x * (1 / 6) + 0.5, 0, 1)
    yield x * gate
    yield gate + (gate == line) * x * (1 / 6)


def sparse_plus(xp: Any, x: Any) -> Steps:
    slope = xp.clip(0.5 * x + 0.5, 0, 1)
    yield xp.maximum(slope * slope, x)
    yield slope


def hardshrink(xp: Any, x: Any) -> Steps:
    yield x * (kept := (xp.abs(x) > 0.5).astype(x.dtype))
    yield kept


def softshrink(xp: Any, x: Any) -> Steps:
    yield (y := x - xp.clip(x, -0.5, 0.5))
    yield (y != 0).astype(x.dtype)


prelu, celu = leaky_relu, elu
relu6, sparse_sigmoid = partial(hardtanh, low=0, high=6), partial(hardsigmoid, slope=0.5)


def log_softmax(xp: Any, x: Any, axis: int) -> Steps:
    z = x - x.max(axis, keepdims=True)
    z -= xp.log(xp.exp(z).sum(axis, keepdims=True))
    yield z


def logsumexp(xp: Any, x: Any, axis: int) -> Steps:
    z = x - (peak := x.max(axis, keepdims=True))
    yield xp.log(xp.exp(z, out=z).sum(axis)) + peak.squeeze(axis)


def softmax(xp: Any, x: Any, axis: int) -> Steps:
    e = x - x.max(axis, keepdims=True)
    xp.exp(e, out=e)
    e /= e.sum(axis, keepdims=True)
    yield e


def row_gradient(case: Case, xp: Any, value: Callable[[Any], Any], x: Any, dy: Any) -> Any:
    y = x if case.call == "from_output" else value(x)
    if case.function == "softmax":
        return y * (dy - (y * dy).sum(case.axis, keepdims=True))
    return dy - xp.exp(y) * dy.sum(case.axis, keepdims=True)


def in_call(case: Case, spelling: Callable[..., Steps], xp: Any) -> Callable[..., Any]:
    extra = {"axis": case.axis} if case.function in ROW_FUNCTIONS else {}

    def call(x: Any, bias: Any = None, dy: Any = None, **rest: Any) -> Any:
        if extra and dy is not None:
            return row_gradient(case, xp, lambda x: next(spelling(xp, x, **extra)), x, dy)
        steps = spelling(xp, x if bias is None else x + bias, **rest, **extra)
        results = tuple(islice(steps, 1 if case.call == "value" else 2))
        if dy is None:
            return results
        return (dy * results[1], (dy * xp.minimum(x, 0)).sum(0)) if rest else dy * results[1]

    return call


def prepared(name: str, spelling: Callable[..., Steps] | None, case: Case) -> Contenders:
    if spelling is None or case.dtype == "bfloat16":
        return {}
    call = np.errstate(all="ignore")(in_call(case, spelling, np))
    return {name: partial(call, **case.arrays())}


def contenders(case: Case) -> Contenders:
    """NumPy has no erf, so it has no exact gelu."""
    return prepared("NumPy", globals().get(case.function), case)
