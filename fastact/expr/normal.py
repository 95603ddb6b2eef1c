"""The normal distribution's tail, and the error functions."""

import math
from fractions import Fraction

from fastact.expr import coefficients
from fastact.expr.exponentials import exp, reach
from fastact.expr.graph import Expr, at_most, copysign, fma, where
from fastact.expr.polynomials import polynomial, ratio

PEAK_DENSITY = Fraction("0.3989422804014326779399460599343818684759")  # 1 / sqrt(2 pi)
ERF_SLOPE = 2 / math.sqrt(math.pi)


def normal_tail(x: Expr) -> tuple[Expr, Expr]:
    """x * m and m, for P(Z > x) = m * exp(-x**2 / 2), and x from 0 until that is 0.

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


def error_functions(x: Expr) -> tuple[Expr, Expr, Expr]:
    """erf, erfc and exp(-x**2)."""
    size = at_most(abs(x), math.sqrt(reach(x.format)))
    bell, stretched = exp(size, -1, times=size), size * math.sqrt(2)
    weighted, m = normal_tail(stretched)
    tail = bell.times(2 * where(size < 0.5, m, weighted / stretched))
    # Near 0, 1 - tail cancels. Taylor's series has converged by these terms.
    terms = range(x.format.precision // 4 + 2)
    series = [ERF_SLOPE * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in terms]
    erf = where(size < 0.75, x * polynomial(x * x, series), copysign(1 - tail, x))
    return erf, where(x < 0, 2 - tail, tail), bell.value
