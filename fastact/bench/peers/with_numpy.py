"""Plain expressions, for `xp` as NumPy or CuPy. np.where is slow on signs it cannot predict."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from fastact.bench.cases import Case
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


def softmax(xp: Any, x: Any, axis: int) -> Steps:
    e = x - x.max(axis, keepdims=True)
    xp.exp(e, out=e)
    e /= e.sum(axis, keepdims=True)
    yield e


def prepared(name: str, spelling: Callable[..., Steps] | None, case: Case) -> Contenders:
    if spelling is None:
        return {}
    steps = partial(
        spelling, np, *case.arrays(), *([case.axis] if case.function == "softmax" else [])
    )
    return {name: lambda: tuple(islice(steps(), 1 if case.call == "value" else 2))}


def spelling_of(function: str) -> Callable[..., Steps] | None:
    """NumPy has no erf, so it has no exact gelu."""
    return leaky_relu if function == "prelu" else globals().get(function)


def contenders(case: Case) -> Contenders:
    return prepared("NumPy", spelling_of(case.function), case)
