"""gelu, and its two approximations."""

from fractions import Fraction

from fastact.catalogue.definition import choice, elementwise
from fastact.catalogue.self_gated import logistic_gate
from fastact.expr.coefficients import NORMAL_REACH
from fastact.expr.elementary import odd
from fastact.expr.exponentials import Exponential, exp, reach
from fastact.expr.graph import Expr, Value, at_least, at_most, fma, where
from fastact.expr.normal import PEAK_DENSITY, normal_tail

CUBIC = Fraction("0.044715")
SIGMOID_RATE = Fraction("1.702")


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
    left_side = {"none": _exact, "tanh": _tanh, "sigmoid": _sigmoid}[approximate]
    # In each form f(x) = x + f(-x), so the side that needs care is the only one computed.
    dip, slope, second, third = left_side(abs(x))
    return at_least(x, 0) - dip, where(x > 0, 1 - slope, slope), second, odd(x, third)


def _exact(size: Expr) -> tuple[Expr, ...]:
    """-f(-size), f'(-size), f''(size) and f'''(size), like the two below."""
    size = at_most(size, NORMAL_REACH[size.format.name])
    weighted, tail = normal_tail(size)
    factors = (
        weighted,
        fma(size, -PEAK_DENSITY, tail),
        fma(-size, size, 2) * PEAK_DENSITY,
        fma(size, size, -4) * size * PEAK_DENSITY,
    )
    return tuple(map(exp(size, Fraction(-1, 2), times=size).times, factors))


def _tanh(size: Expr) -> tuple[Expr, ...]:
    # (1 + tanh(u)) / 2 is sigmoid(2 u), and 2 u = rate * x * (x**2 + 1 / CUBIC).
    rate = 4 * PEAK_DENSITY * CUBIC
    root = (reach(size.format) / rate) ** (1 / 3)
    size = at_most(size, root - 1 / (3 * CUBIC * root))  # where 2 u is just within reach
    # Rounding the bracket would cost the tail 100 ULP, so keep what it loses. The spare bits
    # make `high - bracket` exact.
    high, low = size.format.split(1 / CUBIC, spare_bits=7)
    bracket = fma(size, size, high)
    lost = fma(size, size, high - bracket) + low
    e = exp(size, -rate, times=bracket, plus=size * lost)
    # The slope has no room for more than one rounding in 3 rate * (x**2 + 1 / (3 CUBIC)) either.
    excess, excess_low = size.format.split(2 / (3 * CUBIC), spare_bits=8)
    factor, factor_low = size.format.split(3 * rate)
    inner = bracket - excess
    rest = fma(inner, factor_low, fma(lost, factor, -factor * excess_low))
    return _gated(size, e, fma(inner, factor, rest), size * (6 * rate), 6 * rate)


def _sigmoid(size: Expr) -> tuple[Expr, ...]:
    size = at_most(size, reach(size.format) / SIGMOID_RATE)
    return _gated(size, exp(size, -SIGMOID_RATE), SIGMOID_RATE, 0, 0)


def _gated(size: Expr, e: Exponential, *steepness: Value) -> tuple[Expr, ...]:
    return tuple(map(e.times, (size / (1 + e.value), *logistic_gate(size, e, *steepness))))
