"""Logarithms and powers, as formulas over the primitives."""

from math import inf, nan

from fastact.expr import coefficients
from fastact.expr.elementary import beside_one
from fastact.expr.exponentials import LN2, exp_of_any
from fastact.expr.graph import (
    Expr,
    Value,
    at_most,
    clamp,
    copysign,
    equal,
    exponent,
    far_ldexp,
    fma,
    where,
)
from fastact.expr.polynomials import polynomial


def log1p_over_x(x: Expr, factor: Value) -> Expr:
    """factor * log(1 + x) / x, for x in [-1/2, 1]. Left to the caller, x can be applied last."""
    # log(1 + x) = 2 atanh(s), and 2 s / x = 1 - s.
    s = x / (2 + x)
    square = s * s
    series = polynomial(square, coefficients.ATANH[x.format.name])
    shortfall = fma(fma(square, s, -square), series, s)
    return fma(-factor, shortfall, factor)


def small_log1p(x: Expr) -> Expr:
    """For x in [-1/2, 1]."""
    return log1p_over_x(x, x)


def log1p_of_odds(x: Expr) -> Expr:
    """For x in [0, 1]. A tiny x is its own result, and is never multiplied."""
    return at_most(small_log1p(beside_one(x)), x)


def log1p(x: Expr) -> Expr:
    """For a finite x above -1."""
    doublings = exponent((1 + x) * 1.4)
    power = far_ldexp(1, -doublings)
    return _log(doublings, fma(x, power, power - 1))


def log(x: Expr) -> Expr:
    """For a finite x above 0."""
    return _log(*_apart(x))


def at_the_ends(x: Expr, logarithm: Expr) -> Expr:
    """The logarithm of any x, from one that holds only between 0 and inf."""
    return where(x > 0, where(x < inf, logarithm, x), where(equal(x, 0), -inf, nan))


def _apart(x: Expr) -> tuple[Expr, Expr]:
    """n and a small r, for x = 2**n * (1 + r)."""
    is_tiny, places = x < 2.0**x.format.min_exponent, x.format.precision
    x = x * where(is_tiny, 2.0**places, 1)
    doublings = exponent(x * 1.4)
    return doublings - where(is_tiny, places, 0), far_ldexp(x, -doublings) - 1


def _log(doublings: Expr, rest: Expr) -> Expr:
    high, low = rest.format.split(LN2, spare_bits=rest.format.max_exponent.bit_length() + 1)
    return fma(doublings, high, fma(doublings, low, small_log1p(rest)))


def _nearest_integer(x: Expr) -> Expr:
    shift = 2.0 ** (x.format.precision - 1)
    return where(abs(x) < shift, copysign(abs(x) + shift - shift, x), x)


def power(x: Expr, p: Expr) -> Expr:
    """x**p, for any x and p. The error grows with p, by about p / 3 ULP, but not with x."""
    format, size = x.format, abs(x)
    doublings, rest = _apart(at_most(size, format.largest))
    # Beyond this, every base but 1 gives 0 or inf.
    cut = clamp(p, -(2.0 ** (2 * format.precision)), 2.0 ** (2 * format.precision))
    whole = _nearest_integer(cut * doublings)
    exponent_left = fma(fma(cut, doublings, -whole), LN2, cut * small_log1p(rest))
    found = exp_of_any(exponent_left).doubled(whole).value
    found = where(equal(size, 0), where(p < 0, inf, 0), found)
    found = where(equal(size, inf), where(p < 0, 0, inf), found)
    is_even = equal(_nearest_integer(0.5 * p), 0.5 * p)
    signed = where(is_even, found, copysign(found, x))
    undefined = where(x < 0, where(x > -inf, nan, found), found)
    return where(equal(p, 0), 1, where(equal(_nearest_integer(p), p), signed, undefined))
