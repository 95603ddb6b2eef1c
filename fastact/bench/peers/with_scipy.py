"""NumPy with scipy.special."""

import math
from typing import Any

from scipy import special

from fastact.bench.cases import Case
from fastact.bench.peers import Contenders
from fastact.bench.peers.with_numpy import Steps, prepared


def sigmoid(xp: Any, x: Any) -> Steps:
    yield (y := special.expit(x))
    yield y * (1 - y)


def softplus(xp: Any, x: Any) -> Steps:
    yield special.softplus(x)
    yield special.expit(x)


def gelu(xp: Any, x: Any, ndtr: Any = special.ndtr) -> Steps:
    gate = ndtr(x)
    yield x * gate
    yield gate + x * xp.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


def softmax(xp: Any, x: Any, axis: int) -> Steps:
    yield special.softmax(x, axis)


def log_sigmoid(xp: Any, x: Any) -> Steps:
    yield special.log_expit(x)
    yield special.expit(-x)


def log_softmax(xp: Any, x: Any, axis: int) -> Steps:
    yield special.log_softmax(x, axis)


def logsumexp(xp: Any, x: Any, axis: int) -> Steps:
    yield special.logsumexp(x, axis)


def contenders(case: Case) -> Contenders:
    return prepared("SciPy", globals().get(case.function), case)
