"""The exponentials of a row of logits, and their sums."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from fastact.expr.elementary import sum_error
from fastact.expr.exponentials import exp_of_negative, lifted_exp
from fastact.expr.graph import (
    Expr,
    at_least,
    equal,
    fma,
    rarely,
    remainder,
    row_max,
    row_sum,
    where,
)
from fastact.expr.logarithms import log1p

# From here on, the max subtracts exactly from every entry that has a weight.
FAR = 2**11


def gap(logits: Expr, peak: Expr) -> Expr:
    """logits - peak. Entries of +inf get 0, and an empty row gets -inf throughout."""
    difference = logits - where(peak > -inf, peak, 0)
    return rarely(equal(peak, inf), where(equal(logits, inf), 0, difference), difference)


def plain_weights(logits: Expr, peak: Expr) -> Expr:
    """exp(logits - peak), so the top one is exactly 1."""
    return exp_of_negative(gap(logits, peak)).value


def weights_of(logits: Expr, peak: Expr, may_drift: bool = False) -> Expr:
    """In proportion to exp(logits), with no rounded difference.

    That would be rounded the same way for equal entries, and a long row's sum would show it.
    """
    if logits.format.rough:
        return plain_weights(logits, peak)
    is_far = abs(peak) >= FAR
    near = rarely(is_far, gap(logits, peak), logits)
    return lifted_exp(near, where(is_far, 0, peak), may_drift)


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
        # A little low, since a negative correction could cancel the pedestal.
        almost_one = 1 - 2.0 ** (3 - part.format.precision)
        inverse = almost_one / at_least(self.high, 0.5)  # only an empty row sums to less
        shortfall = fma(-self.low, inverse, fma(-self.high, inverse, 1))
        pedestal = part.format.pedestal
        return fma(part, inverse, fma(part, shortfall * inverse, pedestal)) - pedestal


class Row:
    """A row's weights, summed with and without the top ones: a dominant one swallows the rest."""

    def __init__(self, logits: Expr, keep: Callable[[Expr], Expr] = lambda x: x) -> None:
        self.peak = row_max(logits)
        self.weights = keep(weights_of(logits, self.peak))
        self.top = weights_of(self.peak, self.peak)
        self.is_top = equal(self.weights, self.top)
        self.total, rest = Total.of(self.weights), row_sum(where(self.is_top, 0, self.weights))
        # A tie leaves no entry dominant, and then the top's weight can be subtracted.
        may_tie = self.total.high > 1.99 * self.top
        self.others = where(may_tie, self.total.high - self.top + self.total.low, rest)
        """The weight of all but one top entry."""
        self.overhang = log_of_total(self.top, self.others)
        """logsumexp - max."""


def log_of_total(top: Expr, others: Expr) -> Expr:
    """log((top + others) / top), or 0 for an empty row."""
    return log1p(others / at_least(top, 0.5))
