"""The exponentials of a row of logits, and their sums."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from fastact.expr.elementary import sum_error
from fastact.expr.exponentials import exp, reach
from fastact.expr.graph import (
    Expr,
    at_least,
    at_most,
    equal,
    fma,
    rarely,
    remainder,
    row_max,
    row_sum,
    where,
)
from fastact.expr.logarithms import log1p

# Up to here exp(max) leaves room for any row's sum. From here on, an entry whose distance from the
# max is not exact weighs under exp(-22).
MODERATE = 44


def exact_shift(peak: Expr) -> Expr:
    """What to subtract from a row with this max, so that no difference that counts is rounded.

    The max itself would round equal entries the same way, and a long row's sum would show it.

    - From 0 to MODERATE, nothing needs subtracting.
    - From -MODERATE to 0, the nearest integer subtracts exactly.
    - Beyond, the max does, from every entry within a factor of 2.
    """
    nearest = (at_most(peak, 0) + peak.format.rounder) - peak.format.rounder
    return where(abs(peak) < MODERATE, nearest, peak)


def gap(logits: Expr, shift: Expr) -> Expr:
    """logits - shift. Entries of +inf get 0, and an empty row gets -inf throughout."""
    difference = logits - where(shift > -inf, shift, 0)
    return rarely(equal(shift, inf), where(equal(logits, inf), 0, difference), difference)


def weights_of(logits: Expr, shift: Expr) -> Expr:
    return exp(at_least(gap(logits, shift), -reach(logits.format))).value


class Total(NamedTuple):
    """A row's sum of weights, and what rounding took from it."""

    high: Expr
    low: Expr

    @classmethod
    def of(cls, weights: Expr) -> "Total":
        total = row_sum(weights)
        return cls(total, remainder(total))

    def plus(self, term: Expr) -> "Total":
        total = self.high + term
        return Total(total, self.low + sum_error(self.high, term, total))

    def share(self, part: Expr) -> Expr:
        """part / total, for one division a row. A row's only entry gets exactly 1."""
        inverse = 1 / at_least(self.high, 0.5)  # only an empty row sums to less
        shortfall = fma(-self.low, inverse, fma(-self.high, inverse, 1))
        return fma(part, inverse, part * (shortfall * inverse))


class Row:
    """A row's weights, with the top ones summed apart. Or a dominant one would swallow the rest."""

    def __init__(self, logits: Expr, keep: Callable[[Expr], Expr] = lambda x: x) -> None:
        self.peak = row_max(logits)
        shift = exact_shift(self.peak)
        self.weights, self.top = keep(weights_of(logits, shift)), weights_of(self.peak, shift)
        self.is_top = equal(self.weights, self.top)
        rest, ties = (
            Total.of(where(self.is_top, 0, self.weights)),
            row_sum(where(self.is_top, 1, 0)),
        )
        self.total = rest.plus(ties * self.top)
        self.others = fma(ties - 1, self.top, rest.high)
        """The weight of all but one top entry."""
        self.overhang = log_of_total(self.top, self.others)
        """logsumexp - max."""


def log_of_total(top: Expr, others: Expr) -> Expr:
    """log((top + others) / top), or 0 for an empty row."""
    return log1p(others / at_least(top, 0.5))
