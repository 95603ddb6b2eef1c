"""Symbolic values, and the primitives that a back end has to spell.

Every primitive is exact or correctly rounded, so a formula gives the same bits everywhere.
The exceptions serve a `rough` format alone: `rough_exp2`, and its division.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from fastact.expr.formats import Format

Value: TypeAlias = "Expr | float | Fraction"

CONDITIONS = ("less", "less_equal", "equal", "isnan")
TABLE_SIZE = 16  # one AVX-512 register of float32


class Expr:
    """A number or a condition per element. Arithmetic on it records a graph."""

    __slots__ = ("args", "depth", "detail", "format", "op")

    def __init__(
        self, op: str, format: Format, args: tuple[Expr, ...] = (), detail: Any = None
    ) -> None:
        self.op = op
        self.format = format
        self.args = args
        self.detail = detail
        # Counted from the last seam, so that a piece has the same order wherever it stands.
        self.depth: int = 0 if op == "seam" else 1 + max((a.depth for a in args), default=-1)

    def __add__(self, other: Value) -> Expr:
        return apply("add", self, other)

    def __radd__(self, other: Value) -> Expr:
        return apply("add", other, self)

    def __sub__(self, other: Value) -> Expr:
        return apply("sub", self, other)

    def __rsub__(self, other: Value) -> Expr:
        return apply("sub", other, self)

    def __mul__(self, other: Value) -> Expr:
        return apply("mul", self, other)

    def __rmul__(self, other: Value) -> Expr:
        return apply("mul", other, self)

    def __truediv__(self, other: Value) -> Expr:
        return apply("div", self, other)

    def __rtruediv__(self, other: Value) -> Expr:
        return apply("div", other, self)

    def __neg__(self) -> Expr:
        return apply("neg", self)

    def __abs__(self) -> Expr:
        return apply("abs", self)

    def __lt__(self, other: Value) -> Expr:
        return apply("less", self, other)

    def __gt__(self, other: Value) -> Expr:
        return apply("less", other, self)

    def __le__(self, other: Value) -> Expr:
        return apply("less_equal", self, other)

    def __ge__(self, other: Value) -> Expr:
        return apply("less_equal", other, self)

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its input: write where(condition, a, b)")


def apply(op: str, *operands: Value, detail: Any = None) -> Expr:
    """Record a primitive. Plain numbers take the others' format, so float32 never widens."""
    format = next(operand.format for operand in operands if isinstance(operand, Expr))
    args = tuple(
        operand if isinstance(operand, Expr) else Expr("constant", format, detail=float(operand))
        for operand in operands
    )
    return Expr(op, format, args, detail)


def fma(a: Value, b: Value, c: Value) -> Expr:
    """a * b + c, rounded once. Nothing else is ever fused."""
    return apply("fma", a, b, c)


def equal(a: Value, b: Value) -> Expr:
    return apply("equal", a, b)


def isnan(x: Expr) -> Expr:
    return apply("isnan", x)


def where(condition: Expr, a: Value, b: Value) -> Expr:
    return apply("where", condition, a, b)


def at_least(x: Expr, bound: Value) -> Expr:
    """The larger of the two. A NaN x stays NaN, and a NaN bound is no bound."""
    return apply("at_least", x, bound)


def at_most(x: Expr, bound: Value) -> Expr:
    """The smaller of the two. A NaN x stays NaN, and a NaN bound is no bound."""
    return apply("at_most", x, bound)


def copysign(magnitude: Value, sign: Expr) -> Expr:
    return apply("copysign", magnitude, sign)


def pow2(n: Expr, plus: int = 0) -> Expr:
    """2**(n + plus), for an integer n that makes it a normal number."""
    biased = n + (n.format.rounder + n.format.max_exponent + plus)
    return apply("shift_left", biased, detail=n.format.precision - 1)


def ldexp(x: Value, n: Expr) -> Expr:
    """x * 2**n, rounded once, for an integer n up to the format's largest exponent.

    A back end may stop n at twice the smallest exponent, so x must be far from overflow.
    """
    return apply("ldexp", x, n)


def modest_ldexp(x: Value, n: Expr) -> Expr:
    """`ldexp` at half the cost to imitate, for |x| < 2**precision and results below 2**72."""
    return apply("modest_ldexp", x, n)


def _ldexp_in_steps(x: Expr, n: Expr) -> Expr:
    last = at_least(n, n.format.min_exponent)
    first = at_least(n - last, n.format.min_exponent)
    return x * pow2(first) * pow2(last)


def _modest_ldexp_in_steps(x: Expr, n: Expr) -> Expr:
    lift = 2 * n.format.precision + 1
    lowest = n.format.min_exponent - lift
    # With at_least, GCC would work out the clamped case in every lane, on subnormal numbers.
    return x * pow2(where(n < lowest, lowest, n), plus=lift) * 2.0**-lift


IMITATIONS = {"ldexp": _ldexp_in_steps, "modest_ldexp": _modest_ldexp_in_steps}
"""For targets with no such instruction. Wherever a first step rounds, the result is 0."""


class Column(NamedTuple):
    rows: Sequence[Sequence[float]]
    place: int

    @property
    def entries(self) -> list[float]:
        return [row[self.place] for row in self.rows]


def lookup(rows: Sequence[Sequence[float]], key: Expr) -> list[Expr]:
    """The row for the quarter of an octave that holds key: [1, 1.25), ... [14, 16)."""
    # Two exponent bits and two fraction bits make the index, and they read 0 at key = 2.
    index = apply("shift_right", key, detail=key.format.precision - 3)
    rows = (*rows[4:], *rows[:4])
    return [apply("lookup", index, detail=Column(rows, place)) for place in range(len(rows[0]))]


def rough_exp2(x: Expr) -> Expr:
    """2**x to about 2 ULP, or 0 if that is subnormal. Only for a `rough` format."""
    return apply("rough_exp2", x)


def row_max(x: Expr) -> Expr:
    """The largest x in the row, or -inf if it is empty. Unspecified if the row holds a NaN."""
    return apply("row_max", x)


def row_sum(x: Expr) -> Expr:
    """The sum over the row. Up to four terms are added plainly, and the rest in double width."""
    return apply("row_sum", x)


def remainder(total: Expr) -> Expr:
    """What rounding a finite `row_sum` to the format took from it."""
    return apply("remainder", total)


def parked(x: Expr) -> Expr:
    """x, held in the first output's memory between two passes over a row, to compute it once."""
    return apply("parked", x)


def seam(x: Expr) -> Expr:
    """x. A back end that is built ahead of time cuts here, so that forms can share the pieces."""
    return apply("seam", x)


def in_order(roots: Iterable[Expr], known: Container[Expr] = ()) -> list[Expr]:
    """The nodes that `roots` need, each after its arguments, looking no further than `known`.

    The longest chain comes first, so that the others run in its shadow. It saves gelu 12%.
    """
    order: dict[Expr, None] = {}

    def visit(nodes: Iterable[Expr]) -> None:
        for node in sorted(nodes, key=lambda node: -node.depth):
            if node not in order:
                visit(() if node in known else node.args)
                order[node] = None

    visit(roots)
    return list(order)
