"""The normal distribution's tail, and the error functions."""

import math
from fractions import Fraction
from typing import NamedTuple

from fastact.expr import coefficients
from fastact.expr.exponentials import exp, reach
from fastact.expr.graph import Expr, at_most, copysign, fma, where
from fastact.expr.polynomials import polynomial, ratio

PEAK_DENSITY = Fraction("0.3989422804014326779399460599343818684759")  # 1 / sqrt(2 pi)
ERF_SLOPE = 2 / math.sqrt(math.pi)


class Tails(NamedTuple):
    """For P(|Z| > x) = m * exp(-x**2 / 2)."""

    m: Expr
    """Good to a few ULP of 1, and not of itself."""
    weighted: Expr
    """x * m."""
    low: Expr | None = None
    """What rounding took from that."""


def normal_tails(x: Expr) -> Tails:
    """For x from 0 until they are 0."""
    top, bottom = ratio(x, coefficients.HAZARD[x.format.name])
    # 1 / m is nearly a straight line, so the polynomials' rounding errors hardly count.
    slope, raised, rest = 1 / (2 * PEAK_DENSITY), x * bottom, fma(-x, top, bottom)
    divisor = fma(raised, slope, rest)
    if x.format.bits == 32:
        return Tails(bottom / divisor, raised / divisor)
    # Among so many more inputs, there are some whose roundings would all go the same way.
    inverse, lost = 1 / divisor, fma(raised, slope, -divisor) + rest
    weighted = raised * inverse
    low = fma(-weighted, lost, fma(-weighted, divisor, raised)) * inverse
    return Tails(fma(fma(raised, -slope, x * top), inverse, 1), weighted, low)


def error_functions(x: Expr) -> tuple[Expr, Expr, Expr]:
    """erf, erfc and exp(-x**2)."""
    size = at_most(abs(x), math.sqrt(reach(x.format)))
    bell, stretched = exp(size, -1, times=size), size * math.sqrt(2)
    m, weighted, _ = normal_tails(stretched)
    tail = bell.times(where(size < 0.5, m, weighted / stretched))
    # Near 0, 1 - tail cancels. Taylor's series has converged by these terms.
    terms = range(x.format.precision // 4 + 2)
    series = [ERF_SLOPE * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in terms]
    erf = where(size < 0.75, x * polynomial(x * x, series), copysign(1 - tail, x))
    return erf, where(x < 0, 2 - tail, tail), bell.value
