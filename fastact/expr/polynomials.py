"""Polynomials and their ratios."""

from collections.abc import Sequence

from fastact.expr.graph import Expr, Value, fma


def polynomial(x: Expr, ascending: Sequence[Value]) -> Expr:
    """Horner's rule, for degree 1 and up."""
    *rest, second, highest = ascending
    total = fma(x, highest, second)
    for coefficient in reversed(rest):
        total = fma(total, x, coefficient)
    return total


def ratio(x: Expr, terms: Sequence[float]) -> tuple[Expr, Expr]:
    """A numerator from the larger half of the terms, and a monic denominator from the rest."""
    half = (len(terms) + 1) // 2
    return polynomial(x, terms[:half]), polynomial(x, [*terms[half:-1], x + terms[-1]])
