"""Plain NumPy. It avoids np.where, which is slow on signs that it cannot predict."""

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


def linear(x: Any) -> Steps:
    yield x.copy()
    yield np.ones_like(x)


def step(x: Any) -> Steps:
    yield (x >= 0).astype(x.dtype)
    yield np.zeros_like(x)


def sigmoid(x: Any) -> Steps:
    yield (y := 1 / (1 + np.exp(-x)))
    yield y * (1 - y)


def tanh(x: Any) -> Steps:
    yield (y := np.tanh(x))
    yield 1 - y * y


def relu(x: Any) -> Steps:
    yield np.maximum(x, 0)
    yield (x > 0).astype(x.dtype)


def leaky_relu(x: Any, alpha: Any = 0.01) -> Steps:
    yield np.maximum(x, alpha * x)
    yield np.maximum((x > 0).astype(x.dtype), alpha)


def elu(x: Any) -> Steps:
    left = np.expm1(np.minimum(x, 0))
    yield np.maximum(x, left)
    yield left + 1


def selu(x: Any) -> Steps:
    left = SELU_SCALE * SELU_ALPHA * np.expm1(np.minimum(x, 0))
    yield SELU_SCALE * np.maximum(x, 0) + left
    yield left + SELU_SCALE * SELU_ALPHA + (x > 0).astype(x.dtype) * (SELU_SCALE * (1 - SELU_ALPHA))


def softplus(x: Any) -> Steps:
    yield np.log1p(e := np.exp(x))
    yield e / (1 + e)


def gelu_tanh(x: Any) -> Steps:
    square = x * x
    gate = 0.5 + 0.5 * np.tanh(x * (ROOT_2_OVER_PI + ROOT_2_OVER_PI * 0.044715 * square))
    yield (y := x * gate)
    yield gate + y * (1 - gate) * (2 * ROOT_2_OVER_PI + 6 * ROOT_2_OVER_PI * 0.044715 * square)


def gelu_sigmoid(x: Any) -> Steps:
    gate = 1 / (1 + np.exp(-1.702 * x))
    yield (y := x * gate)
    yield gate + 1.702 * y * (1 - gate)


def softmax(x: Any, axis: int) -> Steps:
    e = x - x.max(axis, keepdims=True)
    np.exp(e, out=e)
    e /= e.sum(axis, keepdims=True)
    yield e


def prepared(name: str, spelling: Callable[..., Steps] | None, case: Case) -> Contenders:
    if spelling is None:
        return {}
    steps = partial(spelling, *case.arrays(), *([case.axis] if case.function == "softmax" else []))
    return {name: lambda: tuple(islice(steps(), 1 if case.call == "value" else 2))}


def contenders(case: Case) -> Contenders:
    # NumPy has no erf, so it has no exact gelu.
    spelling = leaky_relu if case.function == "prelu" else globals().get(case.function)
    return prepared("NumPy", spelling, case)
