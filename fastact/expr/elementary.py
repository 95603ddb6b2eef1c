"""exp, expm1, log1p and the normal tail, as formulas over the primitives."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

from fastact.expr import coefficients
from fastact.expr.formats import Format
from fastact.expr.graph import (
    Expr,
    Value,
    at_least,
    at_most,
    fma,
    isnan,
    ldexp,
    lookup,
    modest_ldexp,
    rough_exp2,
    where,
)

LN2 = Fraction("0.6931471805599453094172321214581765680755")


def polynomial(x: Expr, ascending: Sequence[Value]) -> Expr:
    """Horner's rule, for degree 1 and up."""
    *rest, second, highest = ascending
    total = fma(x, highest, second)
    for coefficient in reversed(rest):
        total = fma(total, x, coefficient)
    return total


def nearest_integer(x: Expr, factor: Fraction | int) -> Expr:
    """x * factor, rounded. It must be small enough to have bits after the point."""
    return fma(x, factor, x.format.rounder) - x.format.rounder


class Exponential(Protocol):
    """An exponential whose smallness is applied last.

    That is what keeps the tails: x * exp(x) is a normal number well after exp(x) is not.
    """

    @property
    def value(self) -> Expr: ...

    @property
    def minus_one(self) -> Expr:
        """expm1, accurate near 0."""

    def times(self, factor: Value) -> Expr:
        """The product with a factor below 2**precision, or once `doubled`, a `moderated` one."""

    def doubled(self, count: Expr) -> "Exponential":
        """The product with 2**count."""


class _Reduced(NamedTuple):
    """2**n * (1 + r * secant)."""

    n: Expr
    r: Expr
    secant: Expr
    scale: Callable[[Value, Expr], Expr] = modest_ldexp

    @property
    def value(self) -> Expr:
        return self.scale(fma(self.r, self.secant, 1), self.n)

    @property
    def minus_one(self) -> Expr:
        power = self.scale(1, self.n)
        return fma(power, self.r * self.secant, power - 1)

    def times(self, factor: Value) -> Expr:
        return self.scale(fma(factor, self.r * self.secant, factor), self.n)

    def doubled(self, count: Expr) -> Exponential:
        return self._replace(n=self.n + count, scale=ldexp)


class _Rough(NamedTuple):
    """The square of 2**half, which is a normal number for as long as any product is above 0."""

    half: Expr

    @property
    def value(self) -> Expr:
        root = rough_exp2(self.half)
        return root * root

    @property
    def minus_one(self) -> Expr:
        root = rough_exp2(self.half)
        series = self.half * fma(self.half, 2 * LN2**2, 2 * LN2)
        return where(abs(self.half) < 2**-8, series, fma(root, root, -1))

    def times(self, factor: Value) -> Expr:
        root = rough_exp2(self.half)
        return factor * root * root

    def doubled(self, count: Expr) -> Exponential:
        return _Rough(fma(count, 0.5, self.half))


def exp_reach(format: Format) -> float:
    """Beyond this, exp(-x) gives 0 whatever finite number multiplies or divides it."""
    return float(2 * (format.max_exponent + format.precision + 1) * LN2)


def exp(
    x: Expr, rate: Fraction | int = 1, *, times: Expr | None = None, plus: Expr | None = None
) -> Exponential:
    """exp(rate * (x * times + plus)), with no rounding of that argument as a whole.

    `plus` is a small correction. The caller keeps the argument from -3 * exp_reach to 45.
    """
    format, rate = x.format, Fraction(rate)
    period = LN2 / rate
    rounded = x if times is None else x * times
    if format.rough:
        return _Rough(rounded * (1 / period / 2))
    # With these bits spare, n * high is exact for every n in range.
    high, low = format.split(period, spare_bits=format.max_exponent.bit_length() + 3)
    n = nearest_integer(rounded, 1 / period)
    r = fma(n, -high, x) if times is None else fma(x, times, n * -high)
    r = fma(n, -low, r if plus is None else r + plus)
    terms = enumerate(coefficients.EXPM1[format.name], start=1)
    return _Reduced(n, r, polynomial(r, [Fraction(c) * rate**power for power, c in terms]))


def decay(x: Expr, rate: int = 1) -> Exponential:
    """exp(-rate * |x|), for any x. It is at most 1, so nothing overflows."""
    return exp(at_most(abs(x), exp_reach(x.format) / rate), -rate)


def exp_of_negative(x: Expr) -> Exponential:
    """exp(x) for x <= 0. For other x it is meaningless, and must not be selected."""
    return exp(at_least(x, -exp_reach(x.format)))


def log1p_over_x(x: Expr, factor: Expr) -> Expr:
    """factor * log(1 + x) / x, for x in [0, 1]. Left to the caller, x can be applied last."""
    # log(1 + x) = 2 atanh(s), and 2 s / x = 1 - s.
    s = x / (2 + x)
    square = s * s
    series = polynomial(square, coefficients.ATANH[x.format.name])
    shortfall = fma(fma(square, s, -square), series, s)
    return fma(-factor, shortfall, factor)


def normal_reach(format: Format) -> float:
    """Where `normal_tail` ends. By then even x times the density has underflowed."""
    return 14.9 / coefficients.NORMAL_TAIL_KEY_SCALE[format.name]


def normal_tail(x: Expr) -> tuple[Exponential, Expr]:
    """P(Z > x) as exp(-x**2 / 2) and a smooth factor, for x from 0 to `normal_reach`."""
    key = fma(x, coefficients.NORMAL_TAIL_KEY_SCALE[x.format.name], 1)
    centre, *terms = lookup(coefficients.NORMAL_TAIL[x.format.name], key)
    terms = terms[:5] if x.format.rough else terms  # still within 3e-5
    return exp(x, Fraction(-1, 2), times=x), polynomial(x - centre, terms)


def moderated(parameter: Expr) -> tuple[Expr, Expr]:
    """Write a parameter as m * 2**k, where neither m nor 1 / m is too large for `times`."""
    half = (parameter.format.max_exponent + 1) // 2
    size = abs(parameter)
    k = where(size > 2.0**half, half, where(size < 2.0**-half, -half, 0))
    return ldexp(parameter, -k), k


def sum_error(a: Expr, b: Expr, total: Expr) -> Expr:
    """What rounding took from total = a + b, exactly, if all three are finite (Knuth's two-sum)."""
    b_part = total - a
    return (a - (total - b_part)) + (b - b_part)


def keep_nan(x: Expr, result: Value) -> Expr:
    """For a result that is picked by comparisons, which would hide a NaN x."""
    return where(isnan(x), x, result)
