"""The true functions, in mpmath. They share nothing with the formulas."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from mpmath import exp, expm1, inf, log1p, mp, mpf, ncdf, npdf, pi, sech, sqrt, tanh

import fastact as fa

mp.dps = 50

LEAK = mpf("0.01")
SELU_SCALE = mpf("1.0507009873554804934193349852946")
SELU_ALPHA = mpf("1.6732632423543772848170429916717")


def sigmoid(x):
    return 1 / (1 + exp(-x))


def relu(x, negative_slope=0, max_value=None, threshold=0):
    if x <= threshold:
        return negative_slope * (x - threshold), negative_slope
    return (x, 1) if max_value is None or x < max_value else (max_value, 0)


def elu(x, alpha=1):
    return (x, 1) if x > 0 else (alpha * expm1(x), alpha * exp(x))


def softplus(x, beta=1, *, rounded):
    z = beta * x if abs(beta * x) > 1e4 else rounded(beta * x)  # the contract lets it round
    return (x if z > 1e4 else log1p(exp(z)) / beta), sigmoid(z)


def gelu(x, approximate="none"):
    if abs(x) > 1000:
        return (x, 1) if x > 0 else (0, 0)
    if approximate == "none":
        return x * ncdf(x), ncdf(x) + x * npdf(x)
    c, k = (2 * sqrt(2 / pi), mpf("0.044715")) if approximate == "tanh" else (mpf("1.702"), 0)
    z, dz = c * (x + k * x**3), c * (1 + 3 * k * x**2)
    return x * sigmoid(z), sigmoid(z) * (1 + x * dz * sigmoid(-z))


class Reference(NamedTuple):
    exact: Callable
    """From x and the parameters, the value and the slope."""
    from_output: Callable | None = None
    settings: tuple[dict, ...] = ()
    """Parameters to test, besides the defaults."""
    ambiguous: tuple[dict, ...] = ()
    """More of them, at which the output does not determine the slope."""
    slope_root: float = inf


REFERENCES = {
    "linear": Reference(lambda x: (x, 1), lambda y: 1),
    "step": Reference(
        lambda x, threshold=0, at_threshold=1: (
            at_threshold if x == threshold else x > threshold,
            0,
        ),
        settings=({"threshold": 0.1, "at_threshold": 0.5},),
    ),
    "relu": Reference(
        relu,
        lambda y, negative_slope=0, max_value=inf, threshold=0: (
            negative_slope if y <= 0 else y < max_value
        ),
        settings=(
            {"max_value": 6},
            {"negative_slope": 0.2, "max_value": 5.5, "threshold": 1.1},
            {"negative_slope": 0.25, "threshold": 3e38},
        ),
        ambiguous=(
            {"negative_slope": -1},
            {"threshold": -2},
            {"negative_slope": 1, "max_value": 0},
        ),
    ),
    "leaky_relu": Reference(
        lambda x, negative_slope=LEAK: relu(x, negative_slope),
        lambda y, negative_slope=LEAK: 1 if y > 0 else negative_slope,
        settings=({"negative_slope": 0}, {"negative_slope": 3.3}),
        ambiguous=({"negative_slope": -0.5},),
    ),
    "prelu": Reference(
        lambda x, alpha=0.25: relu(x, alpha), settings=({"alpha": -1.7}, {"alpha": 0})
    ),
    "sigmoid": Reference(lambda x: (sigmoid(x), sigmoid(x) * sigmoid(-x)), lambda y: y * (1 - y)),
    "tanh": Reference(lambda x: (tanh(x), sech(x) ** 2), lambda y: 1 - y * y),
    "elu": Reference(
        elu,
        lambda y, alpha=1: 1 if y > 0 else y + alpha,
        settings=({"alpha": 0.3}, {"alpha": 3.3e38}, {"alpha": 1e-40}, {"alpha": 0}),
        ambiguous=({"alpha": -2.5},),
    ),
    "selu": Reference(
        lambda x: tuple(SELU_SCALE * part for part in elu(x, SELU_ALPHA)),
        lambda y: SELU_SCALE if y > 0 else y + SELU_SCALE * SELU_ALPHA,
    ),
    "softplus": Reference(
        softplus,
        lambda y, beta=1: -expm1(-beta * y),
        settings=({"beta": 2.7}, {"beta": -0.6}, {"beta": 1e-30}, {"beta": 1e-44}, {"beta": 3e38}),
    ),
    "gelu": Reference(
        gelu, settings=({"approximate": "tanh"}, {"approximate": "sigmoid"}), slope_root=-0.752
    ),
}


class Setting(NamedTuple):
    """An activation at some parameters."""

    name: str
    parameters: dict

    def __str__(self):
        return "-".join([self.name, *(f"{k}={v}" for k, v in self.parameters.items())])

    @property
    def function(self):
        return fa.activations[self.name]

    @property
    def reference(self):
        return REFERENCES[self.name]

    @property
    def has_slope_from_output(self):
        return self.reference.from_output and self.parameters not in self.reference.ambiguous

    def _working(self, dtype):
        given = self.parameters.items()
        return {k: v if isinstance(v, str) else mpf(float(dtype(v))) for k, v in given}

    def exact(self, x):
        """The values and the slopes. An infinite x stands for a number beyond every format."""
        parameters = self._working(x.dtype.type)
        if self.name == "softplus":
            parameters["rounded"] = lambda z: mpf(float(x.dtype.type(z)))
        pairs = [self.reference.exact(_finite(v), **parameters) for v in x.tolist()]
        return [list(column) for column in zip(*pairs, strict=True)]

    def exact_from_output(self, y):
        parameters = self._working(y.dtype.type)
        return [self.reference.from_output(_finite(v), **parameters) for v in y.tolist()]


def _finite(v):
    return mpf(v) if np.isfinite(v) else mpf(2) ** 4000 * int(np.sign(v))


SETTINGS = [
    Setting(name, parameters)
    for name, reference in REFERENCES.items()
    for parameters in ({}, *reference.settings, *reference.ambiguous)
]
# One for each kernel: numbers are run-time values, but a word picks other code.
VARIANTS = [s for s in SETTINGS if all(isinstance(v, str) for v in s.parameters.values())]


def softmax(row):
    peak = max(row)
    weights = [exp(mpf(v) - peak) for v in row]
    total = mp.fsum(weights)
    return [weight / total for weight in weights]


def ulps(got, exact, at_least=0.0):
    """Each error, in units of the last place of the true result, or of `at_least` if larger."""
    info = np.finfo(got.dtype)
    largest = mpf(float(info.max))
    floors = np.broadcast_to(np.maximum(at_least, float(info.smallest_normal)), got.size).tolist()
    errors = []
    for value, true, floor in zip(got.ravel().tolist(), map(mpf, exact), floors, strict=True):
        if abs(true) > largest * (1 + float(info.eps) / mpf(4)):
            errors.append(0 if value == true * inf else inf)
        else:
            unit = mp.ldexp(1, mp.frexp(max(abs(true), mpf(floor)))[1] - 1 - int(info.nmant))
            errors.append(abs(value - true) / unit if value == value else inf)
    return np.array(errors, float).reshape(got.shape)
