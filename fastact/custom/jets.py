"""A jet is a value with its first three derivatives in x. Here is their calculus."""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import comb
from operator import add

from fastact.expr.graph import Expr, equal, where

type Term = Expr | float
"""A derivative that is known beforehand stays a number, and costs nothing."""
type Jet = tuple[Expr, Term, Term, Term]


def jet(value: Expr, *derivatives: Term) -> Jet:
    first, second, third = (*derivatives, 0, 0, 0)[:3]
    return value, first, second, third


def varies(a: Jet) -> bool:
    return not all(map(_is_zero, a[1:]))


def _is_zero(term: Term) -> bool:
    return not isinstance(term, Expr) and term == 0


def total(terms: Iterable[Term]) -> Term:
    return reduce(add, [term for term in terms if not _is_zero(term)] or [0])


def times(a: Term, b: Term) -> Term:
    """Here 0 times inf is 0: a part that has saturated, or is cut off, passes no slope on."""
    if isinstance(a, Expr) and isinstance(b, Expr):
        return where(equal(a, 0), 0, where(equal(b, 0), 0, a * b))
    known, other = (b, a) if isinstance(a, Expr) else (a, b)
    return 0 if known == 0 else other if known == 1 else a * b


def chain(outer: Sequence[Term], inner: Jet) -> Jet:
    """f(inner), from f and its derivatives at that value."""
    (value, f1, f2, f3), (_, a1, a2, a3) = (*outer, 0, 0, 0)[:4], inner
    assert isinstance(value, Expr)
    curve = times(f2, a1)
    return (
        value,
        times(f1, a1),
        total([times(curve, a1), times(f1, a2)]),
        total([times(times(times(f3, a1), a1), a1), times(3, times(curve, a2)), times(f1, a3)]),
    )


def plus(a: Jet, b: Jet) -> Jet:
    return jet(a[0] + b[0], *map(total, zip(a[1:], b[1:], strict=True)))


def negated(a: Jet) -> Jet:
    return jet(-a[0], *(-term for term in a[1:]))


def _leibniz(a: Sequence[Term], b: Jet, order: int, terms: int) -> Term:
    return total(times(comb(order, k), times(a[k], b[order - k])) for k in range(terms))


def product(a: Jet, b: Jet) -> Jet:
    return jet(a[0] * b[0], *(_leibniz(a, b, order, order + 1) for order in (1, 2, 3)))


def quotient(a: Jet, b: Jet) -> Jet:
    value, inverse = a[0] / b[0], 1 / b[0]
    found: list[Term] = [value]
    for order in (1, 2, 3):
        found.append(times(total([a[order], -_leibniz(found, b, order, order)]), inverse))
    return jet(value, *found[1:])


def select(condition: Expr, a: Jet, b: Jet) -> Jet:
    """Each derivative is picked whole, so the other side's can be anything."""
    pairs = zip(a[1:], b[1:], strict=True)
    picked = (0 if _is_zero(p) and _is_zero(q) else where(condition, p, q) for p, q in pairs)
    return jet(where(condition, a[0], b[0]), *picked)
