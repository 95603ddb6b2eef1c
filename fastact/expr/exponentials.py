"""exp and expm1, as formulas over the primitives."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple, Protocol

from fastact.expr import coefficients
from fastact.expr.elementary import variance
from fastact.expr.formats import Format
from fastact.expr.graph import (
    Expr,
    Value,
    as_exponent,
    at_least,
    at_most,
    clamp,
    exponent,
    far_ldexp,
    fma,
    ldexp,
    near_bias,
    near_ldexp,
    normal_ldexp,
    rough_exp2,
    small_ldexp,
    where,
    wide_ldexp,
)
from fastact.expr.polynomials import polynomial

LN2 = Fraction("0.6931471805599453094172321214581765680755")

SATURATED = 45  # from here on, exp(-x) is nothing beside 1, even times x

type Span = Literal["near", "far", "wide", "whole"]
"""How far an exponential's argument goes, which decides its cost.

- near: from -reach to SATURATED, times a factor below 2**precision.
- far: from -reach to 0, times any finite factor.
- wide: from -reach to reach, with no factor.
- whole: from -reach to reach, times a factor within 2**(2 * precision) of 1.

For `Exponential.capped` alone, near and far go the other way: from -SATURATED to reach.
"""


def reach(format: Format, span: Span = "near") -> float:
    """Where a span ends. By then, its product with any factor that it takes is 0.

    Near spans end where the imitations of ldexp multiply by an exact 0. A product that underflows
    takes some CPUs as long as all the rest, and masks of -inf are common.
    """
    far = 2 * (format.max_exponent + format.precision + 1)
    near, wide = format.lift - format.min_exponent + 1, 2 * format.max_exponent
    halvings = {"near": near, "far": far, "wide": wide, "whole": 2 * far}
    return float(halvings[span] * LN2)


class Exponential(Protocol):
    """An exponential whose smallness is applied last.

    That is what keeps the tails: x * exp(x) is a normal number well after exp(x) is not.
    """

    @property
    def value(self) -> Expr: ...

    @property
    def minus_one(self) -> Expr:
        """expm1, accurate near 0."""

    @property
    def apart(self) -> tuple[Expr, Expr]:
        """p and q, for the value p * (1 + q). Near 0, p is 1 and q is accurate."""

    @property
    def chance(self) -> tuple[Expr, Expr]:
        """e / (1 + e), which has e as its odds, and its `variance`. Only for the near span."""

    @property
    def margin(self) -> Expr:
        """(1 - e) / (1 + e), accurate near 0, and +0 there. Only for the near span."""

    def capped(self) -> tuple[Expr, Callable[[Expr], Expr]]:
        """The value cut down to about 2**lift at most, and a function that cuts others as much."""

    def times(self, factor: Value, low: Expr | None = None) -> Expr:
        """`low` is what rounding took from the factor. The far span has no use for it."""

    def doubled(self, count: Expr) -> "Exponential":
        """The product with 2**count. Only for the whole span."""


class _Reduced(NamedTuple):
    """2**n * (1 + r * secant)."""

    n: Expr
    biased: Expr
    secant: Expr
    r: Expr
    span: Span

    def _scaled(self, x: Value) -> Expr:
        if self.span == "near":
            return near_ldexp(x, self.n, self.biased)
        return {"far": far_ldexp, "wide": wide_ldexp, "whole": ldexp}[self.span](x, self.n)

    @property
    def value(self) -> Expr:
        return self.times(1) if self.span == "far" else self._scaled(fma(self.r, self.secant, 1))

    @property
    def minus_one(self) -> Expr:
        power, excess = self.apart
        if self.span == "near":  # a floor that is nothing beside 1 keeps it from being subnormal
            drop = 2.0**-self.n.format.lift
            power = fma(as_exponent(self.biased), drop, drop**2)
        return fma(power, excess, power - 1)

    @property
    def apart(self) -> tuple[Expr, Expr]:
        return self._scaled(1), self.r * self.secant

    # In these two, both sides of the ratio are 2**lift too large, which spares a step of scaling.

    @property
    def chance(self) -> tuple[Expr, Expr]:
        one, pedestal = 2.0**self.n.format.lift, self.n.format.pedestal
        unit, power = fma(self.r, self.secant, 1), as_exponent(self.biased)
        raised = fma(unit, power, pedestal * one) / fma(unit, power, one)
        chance = raised - pedestal
        return chance, at_most(variance(raised), chance)  # so nothing subnormal is multiplied

    @property
    def margin(self) -> Expr:
        one, power = 2.0**self.n.format.lift, as_exponent(self.biased)
        shortfall = fma(-power, self.r * self.secant, one - power)
        return shortfall / (2 * one - shortfall)

    def capped(self) -> tuple[Expr, Callable[[Expr], Expr]]:
        n = at_most(self.n, self.n.format.lift)
        cut = partial(small_ldexp if self.span == "near" else far_ldexp, n=n - self.n)
        return normal_ldexp(fma(self.r, self.secant, 1), n), cut

    def times(self, factor: Value, low: Expr | None = None) -> Expr:
        excess = self.r * self.secant
        if self.span == "far":  # the other way round, the largest factors would overflow
            scaled = self._scaled(factor)
            return fma(scaled, excess, scaled)
        if low is None:
            return self._scaled(fma(factor, excess, factor))
        return self._scaled(factor + fma(factor, excess, fma(low, excess, low)))

    def doubled(self, count: Expr) -> Exponential:
        return self._replace(n=self.n + count)


class _Rough(NamedTuple):
    """2**(parts * share). 2**share is a normal number for as long as any product is above 0."""

    share: Expr
    parts: int

    @property
    def value(self) -> Expr:
        root = rough_exp2(self.share)
        return math.prod([root] * (self.parts - 1), start=root)

    @property
    def minus_one(self) -> Expr:
        is_near, series = self._near_zero()
        return where(is_near, series, self.value - 1)

    @property
    def apart(self) -> tuple[Expr, Expr]:
        is_near, series = self._near_zero()
        return where(is_near, 1, self.value), where(is_near, series, 0)

    def _near_zero(self) -> tuple[Expr, Expr]:
        """Whether the argument is, and expm1 there."""
        rate = self.parts * LN2
        return abs(self.share) < 2**-8, self.share * fma(self.share, rate**2 / 2, rate)

    @property
    def chance(self) -> tuple[Expr, Expr]:
        chance = self.value / (1 + self.value)
        return chance, variance(chance)

    @property
    def margin(self) -> Expr:
        return self.minus_one / (-2 - self.minus_one)

    def capped(self) -> tuple[Expr, Callable[[Expr], Expr]]:
        share = at_most(self.share, self.share.format.lift / self.parts)
        return rough_exp2(share * self.parts), self._replace(share=share - self.share).times

    def times(self, factor: Value, low: Expr | None = None) -> Expr:
        root = rough_exp2(self.share)
        return math.prod([root] * (self.parts - 1), start=factor * root)

    def doubled(self, count: Expr) -> Exponential:
        return self._replace(share=fma(count, 1 / self.parts, self.share))


def exp(
    x: Expr,
    rate: Fraction | int = 1,
    *,
    times: Expr | None = None,
    plus: Expr | None = None,
    halvings: int = 0,
    span: Span = "near",
) -> Exponential:
    """exp(rate * (x * times + plus)) / 2**halvings, with no rounding of that argument as a whole.

    `plus` is a small correction. The caller keeps the result in its span.
    """
    format, rate = x.format, Fraction(rate)
    period = LN2 / rate
    rounded = x if times is None else x * times
    if format.rough:
        parts = 3 if span == "far" else 2
        scale = 1 / period / parts
        return _Rough(
            fma(rounded, scale, -halvings / parts) if halvings else rounded * scale, parts
        )
    # With these bits spare, n * high is exact for every n in range.
    high, low = format.split(period, spare_bits=format.max_exponent.bit_length() + 3)
    biased = fma(rounded, 1 / period, near_bias(format) - halvings)
    n = biased - (near_bias(format) - halvings)
    r = fma(n, -high, x) if times is None else fma(x, times, n * -high)
    r = fma(n, -low, r) if plus is None else r + fma(n, -low, plus)
    return _Reduced(n - halvings if halvings else n, biased, _secant(r, rate), r, span)


def _secant(r: Expr, rate: Fraction | int = 1, factor: int = 1) -> Expr:
    terms = enumerate(coefficients.EXPM1[r.format.name], start=1)
    return polynomial(r, [factor * Fraction(c) * rate**power for power, c in terms])


def lifted_exp(x: Expr, peak: Expr, may_drift: bool) -> Expr:
    """exp(x) for x <= peak, times a factor that makes it about 2**(lift + 1) at the peak.

    It is 0 from reach below the peak, which must be within 2**11 of 0. If `may_drift`, float32
    saves a step, for an error of 1 ULP for each 20 that x is below the peak.
    """
    format = x.format
    bias = fma(peak, -1 / LN2, near_bias(format))
    x = at_least(x, (format.rounder - bias) * LN2)
    biased = fma(x, 1 / LN2, bias)
    n, (high, low) = biased - bias, format.split(LN2)
    r = fma(n, -high, x)
    if format.bits > 32 or not may_drift:
        r = fma(n, -low, r)
    # Doubled, or the least results would be subnormal, which is slow.
    return fma(r, _secant(r, factor=2), 2) * as_exponent(biased)


def decay(x: Expr, rate: int = 1, span: Span = "near") -> Exponential:
    """exp(-rate * |x|), for any x. It is at most 1, so nothing overflows."""
    return exp(at_most(abs(x), reach(x.format, span) / rate), -rate, span=span)


def exp_of_negative(x: Expr, span: Span = "near") -> Exponential:
    """exp(x) for x <= 0. For other x it is meaningless, and must not be selected."""
    return exp(at_least(x, -reach(x.format, span)), span=span)


def exp_of_any(x: Expr, span: Span = "whole") -> Exponential:
    end = reach(x.format, span)
    return exp(clamp(x, -end, end), span=span)


def times_power(e: Exponential, factor: Value, base: Expr, power: int) -> Expr:
    """e * factor * base**power, where only the result can overflow. e must have the whole span."""
    doublings = exponent(abs(base))
    unit = far_ldexp(base, -doublings)
    step = unit if power > 0 else 1 / unit
    product = math.prod([step] * (abs(power) - 1), start=factor * step)
    return e.doubled(power * doublings).times(product)
