"""Logarithms, the normal tail and other small pieces, as formulas over the primitives."""

from fractions import Fraction

from fastact.expr import coefficients
from fastact.expr.exponentials import LN2
from fastact.expr.graph import Expr, Value, equal, exponent, far_ldexp, fma, isnan, where
from fastact.expr.polynomials import polynomial, ratio

PEAK_DENSITY = Fraction("0.3989422804014326779399460599343818684759")  # 1 / sqrt(2 pi)


def log1p_over_x(x: Expr, factor: Value) -> Expr:
    """factor * log(1 + x) / x, for x in [-1/2, 1]. Left to the caller, x can be applied last."""
    # log(1 + x) = 2 atanh(s), and 2 s / x = 1 - s.
    s = x / (2 + x)
    square = s * s
    series = polynomial(square, coefficients.ATANH[x.format.name])
    shortfall = fma(fma(square, s, -square), series, s)
    return fma(-factor, shortfall, factor)


def log1p(x: Expr) -> Expr:
    """For x above -1, and far from overflow."""
    doublings = exponent((1 + x) * 1.4)
    power = far_ldexp(1, -doublings)
    rest = fma(x, power, power - 1)
    high, low = x.format.split(LN2, spare_bits=x.format.max_exponent.bit_length() + 1)
    return fma(doublings, high, fma(doublings, low, log1p_over_x(rest, rest)))


def normal_tail(x: Expr) -> tuple[Expr, Expr]:
    """x * m and m, for P(Z > x) = m * exp(-x**2 / 2), and x from 0 to NORMAL_REACH.

    m is good to an ULP of 1/2 only.
    """
    slope, (top, bottom) = 1 / PEAK_DENSITY, ratio(x, coefficients.HAZARD[x.format.name])
    if x.format.rough:
        m = bottom / fma(bottom, fma(x, slope, 2), -x * top)
        return x * m, m
    # 1 / m is nearly a straight line, so the ratio's rounding errors hardly count.
    bend = top / bottom
    weighted = x / fma(x, slope, fma(-x, bend, 2))
    return weighted, fma(weighted, fma(bend, 0.5, -slope / 2), 0.5)


def sum_error(a: Expr, b: Expr, total: Expr) -> Expr:
    """What rounding took from total = a + b, exactly, if all three are finite (Knuth's two-sum)."""
    b_part = total - a
    return (a - (total - b_part)) + (b - b_part)


def keep_nan(x: Expr, result: Value) -> Expr:
    """For a result that is picked by comparisons, which would hide a NaN x."""
    return where(isnan(x), x, result)


def weigh(weight: Expr, value: Expr) -> Expr:
    """Their product, where a weight of 0 silences even an infinite or NaN value."""
    return where(equal(weight, 0), 0, weight * value)


def odd(x: Expr, on_the_right: Expr) -> Expr:
    """An odd function of x, from its value at |x|."""
    return where(x < 0, -on_the_right, on_the_right)
