"""Small pieces that many formulas use."""

from math import inf

from fastact.expr.graph import Expr, Value, at_least, equal, fma, isnan, where


def sum_error(a: Expr, b: Value, total: Expr) -> Expr:
    """What rounding took from total = a + b, exactly, if all three are finite (Knuth's two-sum)."""
    b_part = total - a
    return (a - (total - b_part)) + (b - b_part)


def beside_one(x: Expr) -> Expr:
    """An x of 0 or more that only counts beside 1, kept so large that its square cannot underflow.

    That would take some CPUs 20 times as long.
    """
    return at_least(x, 2.0 ** -(x.format.precision + 6))


def variance(chance: Expr) -> Expr:
    """chance * (1 - chance), which is the logistic function's slope there."""
    return fma(-chance, chance, chance)


def keep_nan(x: Expr, result: Value) -> Expr:
    """For a result that is picked by comparisons, which would hide a NaN x."""
    return where(isnan(x), x, result)


def is_normal(x: Expr) -> Expr:
    """Whether it has neither underflowed nor overflowed."""
    return where(abs(x) < 2.0**x.format.min_exponent, inf, abs(x)) < inf


def fails(condition: Expr) -> Expr:
    return where(condition, 0, 1) > 0


def is_nonzero(x: Expr) -> Expr:
    """As a NaN is."""
    return fails(equal(x, 0))


def weigh(weight: Expr, value: Expr) -> Expr:
    """Their product, where a weight of 0 silences even an infinite or NaN value."""
    return where(equal(weight, 0), 0, weight * value)


def odd(x: Expr, on_the_right: Expr) -> Expr:
    """An odd function of x, from its value at |x|."""
    return where(x < 0, -on_the_right, on_the_right)
