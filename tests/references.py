"""The true functions, in mpmath. They share nothing with the formulas."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from ml_dtypes import finfo
from mpmath import exp, expm1, inf, log1p, mp, mpf, ncdf, npdf, pi, sech, sign, sqrt, tanh

import fastact as fa

mp.dps = 50

LEAK = mpf("0.01")
SELU_SCALE = mpf("1.0507009873554804934193349852946")
SELU_ALPHA = mpf("1.6732632423543772848170429916717")
FAR = 10**4  # an exponential's argument stops here, far beyond every format

# Each function gives its value and then its derivatives. Those left out are 0.


def sigmoid(x):
    x = min(max(x, -FAR), FAR)
    up, down = 1 / (1 + exp(-x)), 1 / (1 + exp(x))
    return up, up * down, -up * down * tanh(x / 2), up * down * (1 - 6 * up * down)


def hyperbolic(x):
    t, s = tanh(x), sech(min(abs(x), FAR)) ** 2
    return t, s, -2 * t * s, 4 * t * t * s - 2 * s * s


def composed(outer, inner):
    """The derivatives of outer(inner), by Faa di Bruno's formula."""
    z, z1, z2, z3 = inner
    f, f1, f2, f3 = outer(z)
    return f, f1 * z1, f2 * z1**2 + f1 * z2, f3 * z1**3 + 3 * f2 * z1 * z2 + f1 * z3


def times_x(x, gate):
    return [x * g + n * lower for n, (g, lower) in enumerate(zip(gate, (0, *gate), strict=False))]


def relu(x, negative_slope=0, max_value=None, threshold=0):
    if x <= threshold:
        return negative_slope * (x - threshold), negative_slope
    return (x, 1) if max_value is None or x < max_value else (max_value, 0)


def ramp(line, slope, low=0, high=1):
    return min(max(line, low), high), slope * (low < line < high)


def elu(x, alpha=1):
    return (x, 1) if x > 0 else (alpha * expm1(max(x, -FAR)), *[alpha * exp(max(x, -FAR))] * 3)


def celu(x, alpha=1, rounded=mpf):
    z = min(max(x / alpha if abs(x / alpha) < 1e-20 else rounded(x / alpha), -FAR), FAR)
    return (x, 1) if x > 0 else (alpha * expm1(z), *(exp(z) / alpha**n for n in range(3)))


def softplus(x, beta=1, rounded=mpf):
    z = max(rounded(beta * x), -FAR)
    slopes = (beta**n * d for n, d in enumerate(sigmoid(z)[:3]))
    return (x if z > FAR else log1p(exp(z)) / beta), *slopes


def silu(x, beta=1, rounded=mpf):
    return times_x(x, composed(sigmoid, (rounded(beta * x), beta, 0, 0)))


def gelu(x, approximate="none"):
    if abs(x) > 1000:
        return (x, 1) if x > 0 else (0, 0)
    if approximate == "none":
        density = npdf(x)
        return times_x(x, (ncdf(x), density, -x * density, (x * x - 1) * density))
    c, k = (2 * sqrt(2 / pi), mpf("0.044715")) if approximate == "tanh" else (mpf("1.702"), 0)
    z = c * (x + k * x**3), c * (1 + 3 * k * x**2), 6 * c * k * x, 6 * c * k
    return times_x(x, composed(sigmoid, z))


def tanhshrink(x):
    t, _, second, third = hyperbolic(x)
    return (x**3 / 3 if abs(x) < 1e-12 else x - t), t * t, -second, -third


def squareplus(x, b=4):
    root = sqrt(x * x + b)
    if not root:
        return 0, 0
    value = (x + root) / 2 if x > 0 else b / (root - x) / 2
    return value, value / root, b / root**3 / 2, -3 * b * x / root**5 / 2


def hardswish(x):
    return (x * (x + 3) / 6, x / 3 + 0.5, 1 / mpf(3)) if abs(x) < 3 else relu(x)


def hardsigmoid(x, slope=None, offset=0.5, rounded=mpf):
    if slope is None:
        return ramp((x + 3) / 6, 1 / mpf(6))
    line = mp.fadd(slope * x, offset, exact=True)
    return ramp(line if rounded(line) else 0, slope)


class Reference(NamedTuple):
    exact: Callable
    from_output: Callable | None = None
    settings: tuple[dict, ...] = ()
    """Parameters to test, besides the defaults."""
    ambiguous: tuple[dict, ...] = ()
    """More of them, at which the output does not determine the slope."""
    slope_root: float = np.inf
    kinks: tuple[float, ...] = ()


def each(name, *values):
    return tuple({name: value} for value in values)


REFERENCES = {
    "linear": Reference(lambda x: (x, 1), lambda y: 1),
    "step": Reference(
        lambda x, threshold=0, at_threshold=1: (at_threshold if x == threshold else x > threshold,),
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
        settings=each("negative_slope", 0, 3.3),
        ambiguous=each("negative_slope", -0.5),
    ),
    "prelu": Reference(lambda x, alpha=0.25: relu(x, alpha), settings=each("alpha", -1.7, 0)),
    "relu_squared": Reference(lambda x: (x * x, 2 * x, 2) if x > 0 else (0,)),
    "relu6": Reference(lambda x: ramp(x, 1, 0, 6), kinks=(6,)),
    "hardtanh": Reference(
        lambda x, min_val=-1, max_val=1: ramp(x, 1, min_val, max_val),
        settings=({"min_val": 0.3, "max_val": 0.3}, {"min_val": -np.inf, "max_val": np.inf}),
    ),
    "hardsigmoid": Reference(
        hardsigmoid,
        settings=({"slope": 0.2}, {"slope": -3.1, "offset": 1.7}, {"slope": 0, "offset": 0.3}),
        kinks=(2.5, 3),
    ),
    "hardswish": Reference(hardswish, slope_root=-1.5, kinks=(3,)),
    "hardshrink": Reference(
        lambda x, lambd=0.5: (x, 1) if abs(x) > lambd else (0,),
        settings=each("lambd", 0, 1.3, -1),
        kinks=(0.5,),
    ),
    "softshrink": Reference(
        lambda x, lambd=0.5: (x - sign(x) * lambd, 1) if abs(x) > lambd else (0,),
        settings=each("lambd", 0, 1.3),
        kinks=(0.5,),
    ),
    "sparse_sigmoid": Reference(lambda x: ramp((x + 1) / 2, 0.5)),
    "sparse_plus": Reference(
        lambda x: ((x + 1) ** 2 / 4, (x + 1) / 2, 0.5) if abs(x) < 1 else relu(x)
    ),
    "sigmoid": Reference(sigmoid, lambda y: y * (1 - y)),
    "tanh": Reference(hyperbolic, lambda y: 1 - y * y),
    "tanhshrink": Reference(tanhshrink),
    "softsign": Reference(
        lambda x: [k / (1 + abs(x)) ** n for n, k in enumerate((x, 1, -2 * sign(x), 6), start=1)]
    ),
    "exp": Reference(lambda x: [exp(min(max(x, -FAR), FAR))] * 4, lambda y: y),
    "elu": Reference(
        elu,
        lambda y, alpha=1: 1 if y > 0 else y + alpha,
        settings=each("alpha", 0.3, 3.3e38, 1e-40, 0),
        ambiguous=each("alpha", -2.5),
    ),
    "celu": Reference(
        celu,
        lambda y, alpha=1: 1 if y > 0 else y / alpha + 1,
        settings=each("alpha", 0.1, -1.7, 3e38, 1e-40, -1e-40, -1e30),
    ),
    "selu": Reference(
        lambda x: tuple(SELU_SCALE * part for part in elu(x, SELU_ALPHA)),
        lambda y: SELU_SCALE if y > 0 else y + SELU_SCALE * SELU_ALPHA,
    ),
    "softplus": Reference(
        softplus,
        lambda y, beta=1: -expm1(-beta * y),
        settings=each("beta", 2.7, -0.6, 1e-30, 1e-44, 3e38),
    ),
    "log_sigmoid": Reference(lambda x: softplus(x, -1)),
    "squareplus": Reference(squareplus, settings=each("b", 0, 1.37, 1e-44, 1e-19, 1e19, 3e38)),
    "silu": Reference(silu, settings=each("beta", 1.7, -0.6, 0, 1e-37, 3e38), slope_root=-1.2785),
    "mish": Reference(lambda x: times_x(x, composed(hyperbolic, softplus(x))), slope_root=-1.1924),
    "gelu": Reference(gelu, settings=each("approximate", "tanh", "sigmoid"), slope_root=-0.752),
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

    @property
    def stretch(self):
        """How much wider the function is than at the default parameters."""
        if self.name == "celu":
            return self.parameters.get("alpha", 1)
        return self.parameters.get("b", 1) ** 0.5 / (self.parameters.get("beta") or 1) or 1

    def _working(self, dtype):
        given = self.parameters.items()
        return {k: v if isinstance(v, str) else mpf(float(dtype(v))) for k, v in given}

    def exact(self, x, shift=0):
        """A list for each order, 0 to 3. An infinite x stands for a number beyond every format."""
        parameters, dtype = self._working(x.dtype.type), x.dtype.type
        if self.name in (
            "softplus",
            "silu",
            "celu",
            "hardsigmoid",
        ):  # the contract lets their argument round
            parameters["rounded"] = lambda z: z if abs(z) > FAR else mpf(float(dtype(z)))
        rows = [self.reference.exact(_finite(v) + shift, **parameters) for v in x.tolist()]
        return [[(*row, 0, 0, 0)[order] for row in rows] for order in range(4)]

    def slope_floor(self, x):
        """Near its root the slope's error is measured against 1/8."""
        with np.errstate(all="ignore"):
            return (abs(x.astype(float) / self.stretch - self.reference.slope_root) <= 1) / 8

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


def log_softmax(row):
    """The small terms are summed apart, so that 50 digits are enough."""
    *rest, peak = sorted(map(mpf, row))
    overhang = log1p(mp.fsum(exp(v - peak) for v in rest))
    return [v - peak - overhang for v in map(mpf, row)]


def softmax(row):
    return list(map(exp, log_softmax(row)))


class Worst(NamedTuple):
    ulps: float
    x: float


def ulps(got, exact, at_least=0.0):
    """Each error, in units of the last place of the true result, or of `at_least` if larger."""
    info = finfo(got.dtype)
    top, places = int(info.maxexp), int(info.nmant) + 1
    at_least = np.clip(at_least, float(info.smallest_normal), float(info.max))
    floors = np.broadcast_to(np.frexp(at_least)[1], got.size).tolist()
    errors = []
    for value, true, floor in zip(got.ravel().tolist(), exact, floors, strict=True):
        if value == true or value != value:
            errors.append(0 if value == true else math.inf)
            continue
        if math.isinf(value):  # which is one step beyond the largest number
            beyond = mp.ldexp(math.copysign(1, value), top)
            value = true if true / beyond >= 1 - mp.ldexp(1, -places - 1) else beyond
        true = mp.convert(true)
        power = min(max(mp.mag(true), floor), top) if true else floor
        errors.append(float(mp.ldexp(true - value, places - power)))
    return abs(np.array(errors, float)).reshape(got.shape)
