"""gelu, and its two approximations."""

import math
from collections.abc import Callable
from fractions import Fraction

from fastact.catalogue.definition import choice, elementwise
from fastact.catalogue.self_gated import logistic_gate, logistic_gate_bends
from fastact.expr.elementary import odd
from fastact.expr.exponentials import LN2, SATURATED, Exponential, exp, reach
from fastact.expr.graph import Expr, Value, at_least, at_most, fma, where
from fastact.expr.normal import PEAK_DENSITY, normal_tails

CUBIC = Fraction("0.044715")
SIGMOID_RATE = Fraction("1.702")

type Gate = tuple[Exponential, Expr, Value, Value, Value]
"""exp(-g(x)), 1 + x * g'(x), and g's three derivatives."""


@elementwise()
def gelu(
    x: Expr,
    approximate: str = choice("none", "tanh", "sigmoid", aliases={False: "none", True: "tanh"}),
) -> tuple[Expr, ...]:
    """Gaussian error linear unit, x * P(Z < x) for a standard normal Z (arXiv:1606.08415).

    The usual activation in transformers. Pick the form that a model was trained with:

    - "none", or False: exact.
    - "tanh", or True: x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3))).
    - "sigmoid": x * sigmoid(1.702 * x).

    Examples
    --------
    >>> fa.gelu.value_and_grad(np.array([-10.0, 0.0]))
    (array([-7.61985302e-23,  0.00000000e+00]), array([-7.6184001e-22,  5.0000000e-01]))
    """
    return {"none": _exact, "tanh": _tanh, "sigmoid": _sigmoid}[approximate](x)


def _exact(x: Expr) -> tuple[Expr, ...]:
    # f(x) = x + f(-x), so the left side, which needs care, is the only one computed.
    size = at_most(abs(x), math.sqrt(2 * (reach(x.format) - LN2)))
    tails, peak = normal_tails(size), 2 * PEAK_DENSITY
    factors = (
        fma(size, -peak, tails.m),
        fma(-size, size, 2) * peak,
        fma(size, size, -4) * size * peak,
    )
    half_bell = exp(size, Fraction(-1, 2), times=size, halvings=1)
    dip = half_bell.times(tails.weighted, tails.low)
    slope, second, third = map(half_bell.times, factors)
    return at_least(x, 0) - dip, where(x > 0, 1 - slope, slope), second, odd(x, third)


def _tanh(x: Expr) -> tuple[Expr, ...]:
    # (1 + tanh(u)) / 2 is sigmoid(2 u), and 2 u = rate * x * (x**2 + 1 / CUBIC).
    rate = 4 * PEAK_DENSITY * CUBIC

    def short_of(level: float) -> float:
        root = math.cbrt(level / rate)
        return root - 1 / (3 * CUBIC * root)

    def gate(x: Expr) -> Gate:
        # Rounding the bracket would cost the tail 100 ULP, so keep what it loses. The spare bits
        # make `high - bracket` exact.
        high, low = x.format.split(1 / CUBIC, spare_bits=7)
        bracket = fma(x, x, high)
        lost = fma(x, x, high - bracket) + low
        # The slope has no room for more than one rounding in 3 rate * (x**2 + 1 / (3 CUBIC)).
        excess, excess_low = x.format.split(2 / (3 * CUBIC), spare_bits=8)
        factor, factor_low = x.format.split(3 * rate)
        inner = bracket - excess
        rest = fma(inner, factor_low, fma(lost, factor, -factor * excess_low))
        first = fma(inner, factor, rest)
        tangent = fma(x, first, 1)
        if x.format.bits > 32:  # where some inputs have no room for even that one
            cubic = x * inner
            tangent = fma(cubic, factor, fma(fma(x, inner, -cubic), factor, fma(x, rest, 1)))
        e = exp(x, -rate, times=bracket, plus=x * lost)
        return e, tangent, first, x * (6 * rate), 6 * rate

    return _gated(x, gate, short_of)


def _sigmoid(x: Expr) -> tuple[Expr, ...]:
    def gate(x: Expr) -> Gate:
        return exp(x, -SIGMOID_RATE), fma(x, SIGMOID_RATE, 1), SIGMOID_RATE, 0, 0

    return _gated(x, gate, lambda level: level / SIGMOID_RATE)


def _gated(
    x: Expr, gate: Callable[[Expr], Gate], short_of: Callable[[float], float]
) -> tuple[Expr, ...]:
    """x * sigmoid(g(x)) for an odd g. `short_of(level)` is an x at which g is just under it."""
    end = short_of(reach(x.format))
    kept, size = at_least(x, -end), at_most(abs(x), end)
    e, tangent, *_ = gate(at_most(kept, short_of(SATURATED)))
    small, _, *rates = gate(size)
    second, third = map(small.times, logistic_gate_bends(size, small, *rates))
    return *logistic_gate(kept, e, tangent), second, odd(x, third)
