"""Symbolic values, and the primitives that a back end has to spell.

Every primitive is exact or correctly rounded, so a formula gives the same bits everywhere.
The exceptions serve a `rough` format alone: `rough_exp2`, its division and its square root.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable
from fractions import Fraction
from functools import partial
from itertools import permutations
from typing import Any

from fastact.expr.formats import Format

type Value = Expr | float | Fraction

CONDITIONS = ("less", "less_equal", "equal", "isnan", "same_index", "index_below")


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
        delay = 3 if op == "div" else 1
        # Counted from the last seam, so that a piece has the same order wherever it stands.
        self.depth: int = 0 if op == "seam" else delay + max((a.depth for a in args), default=-1)

    @property
    def is_rare_choice(self) -> bool:
        return bool(self.detail == "rarely")

    @property
    def usual_args(self) -> tuple[Expr, ...]:
        """Without a rare choice, and the values that only share a seam with the needed one."""
        if self.op == "seam":
            return (self.args[self.detail],)
        return self.args[::2] if self.is_rare_choice else self.args

    @property
    def scaling(self) -> tuple[Expr, ...] | None:
        """Its operand and its factor, if that is usually 1. A back end may then skip the step."""
        for x, factor in {"mul": permutations(self.args), "div": [self.args]}.get(self.op, ()):
            if factor.op == "number" and factor.detail.is_usually_one and x.op != "number":
                return x, factor
        return None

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


def constant(value: float, like: Expr) -> Expr:
    # Rounding to bfloat16 counts on a NaN's payload being short.
    return Expr("constant", like.format, detail=math.nan if math.isnan(value) else float(value))


def fma(a: Value, b: Value, c: Value) -> Expr:
    """a * b + c, rounded once. Nothing else is ever fused."""
    return apply("fma", a, b, c)


def equal(a: Value, b: Value) -> Expr:
    return apply("equal", a, b)


def isnan(x: Expr) -> Expr:
    return apply("isnan", x)


def where(condition: Expr, a: Value, b: Value) -> Expr:
    return apply("where", condition, a, b)


def rarely(condition: Expr, a: Value, b: Value) -> Expr:
    """`where`, for a condition on parameters or whole rows. `a` costs nothing until it holds."""
    return apply("where", condition, a, b, detail="rarely")


def at_least(x: Expr, bound: Value) -> Expr:
    """The larger of the two. A NaN x stays NaN, and a NaN bound is no bound."""
    return apply("at_least", x, bound)


def at_most(x: Expr, bound: Value) -> Expr:
    """The smaller of the two. A NaN x stays NaN, and a NaN bound is no bound."""
    return apply("at_most", x, bound)


def clamp(x: Expr, low: Value, high: Value) -> Expr:
    return at_most(at_least(x, low), high)


def copysign(magnitude: Value, sign: Expr) -> Expr:
    return apply("copysign", magnitude, sign)


def signed_as(size: Expr, sign: Expr) -> Expr:
    """`copysign` in one step less, for a size whose own sign bit is clear."""
    return apply("bit_or", size, copysign(0, sign))


def has_clear_sign(x: Expr) -> Expr:
    """Whether the sign bit is clear. x86 can pick by that bit, with no comparison."""
    return index_below(x, -0.0)  # whose bits are the sign bit alone


def sqrt(x: Expr) -> Expr:
    return apply("sqrt", x)


def same_index(a: Expr, b: Expr) -> Expr:
    """Indices are integers in a number's bits, because float32 cannot count past 2**24."""
    return apply("same_index", a, b)


def index_below(index: Expr, count: Value) -> Expr:
    """Whether 0 <= index < count."""
    return apply("index_below", index, count)


def exponent(x: Expr) -> Expr:
    """floor(log2(x)) for x >= 0, or for a subnormal x one under the smallest normal exponent."""
    places = x.format.precision - 1
    counted = apply("bit_or", apply("shift_right", x, detail=places), 2.0**places)
    return counted - (2.0**places + x.format.max_exponent)


def pow2(n: Expr) -> Expr:
    """2**n, for an integer n that makes it a normal number."""
    return as_exponent(n + (n.format.rounder + n.format.max_exponent))


def as_exponent(biased: Expr) -> Expr:
    """2**n, from n + rounder + max_exponent."""
    return apply("shift_left", biased, detail=biased.format.precision - 1)


# x * 2**n for an integer n, rounded once. AVX-512 has the instruction. Elsewhere each kind is
# imitated, as cheaply as its range allows: wherever an early step rounds, the result is 0.


def ldexp(x: Value, n: Expr) -> Expr:
    """For any n, and an x that is 0 or within 2**(2 * precision) of 1, either way."""
    return apply("ldexp", x, n)


def _ldexp_in_steps(x: Expr, n: Expr) -> Expr:
    return _wide_ldexp_in_steps(x, clamp(n, -2 * n.format.max_exponent, 2 * n.format.max_exponent))


def wide_ldexp(x: Value, n: Expr) -> Expr:
    """For the same x, and n up to twice the largest exponent, either way."""
    return apply("wide_ldexp", x, n)


def _wide_ldexp_in_steps(x: Expr, n: Expr) -> Expr:
    bias, nudge = n.format.rounder + n.format.max_exponent, 2**-14  # half an odd n rounds both ways
    return x * as_exponent(fma(n, 0.5 - nudge, bias)) * as_exponent(fma(n, 0.5 + nudge, bias))


def far_ldexp(x: Value, n: Expr) -> Expr:
    """For any x, and n from -2.49 to 1 times the largest exponent."""
    return apply("far_ldexp", x, n)


def _far_ldexp_in_steps(x: Expr, n: Expr) -> Expr:
    format = n.format
    step, bias = (format.max_exponent + 1) * 3 // 4, format.rounder + format.max_exponent
    is_deep = n < format.min_exponent
    outer = where(is_deep, 2.0**-step, 1)
    return x * outer * as_exponent(n + where(is_deep, bias + 2 * step, bias)) * outer


def near_ldexp(x: Value, n: Expr, biased: Expr) -> Expr:
    """For n from min_exponent - lift on, and results below 2**72. `biased` is n + near_bias."""
    return apply("near_ldexp", x, n, biased)


def near_bias(format: Format) -> float:
    return format.rounder + format.max_exponent + format.lift


def _near_ldexp_in_steps(x: Expr, n: Expr, biased: Expr) -> Expr:
    return x * as_exponent(biased) * 2.0**-n.format.lift


def normal_ldexp(x: Expr, n: Expr) -> Expr:
    """For an n that makes both 2**n and the result normal numbers."""
    return apply("normal_ldexp", x, n)


def small_ldexp(x: Expr, n: Expr) -> Expr:
    """For a normal 2**n, and an x that is about 2**-lift wherever n is negative."""
    return apply("small_ldexp", x, n)


IMITATIONS: dict[str, Callable[..., Expr]] = {
    "ldexp": _ldexp_in_steps,
    "wide_ldexp": _wide_ldexp_in_steps,
    "far_ldexp": _far_ldexp_in_steps,
    "near_ldexp": _near_ldexp_in_steps,
    **dict.fromkeys(("normal_ldexp", "small_ldexp"), lambda x, n: x * pow2(n)),
}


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


def often_tiny(x: Expr) -> Expr:
    """x, which is 0 or more, and may well be subnormal. Some CPUs then multiply with care."""
    return apply("often_tiny", x)


HINTS = ("parked", "often_tiny")


def seam(*values: Expr) -> tuple[Expr, ...]:
    """The values. A back end that is built ahead of time makes them all in one loop, and cuts here.

    Forms that differ only outside their seams then share the loops.
    """
    return tuple(apply("seam", *values, detail=place) for place in range(len(values)))


def seams_by_order(*results: Expr) -> tuple[Expr, ...]:
    """A value and its derivatives, each in a seam with those before it.

    Only the longest one that is needed is made. Orders 2 and 3 share theirs, for fewer loops.
    """
    return *seam(*results[:1]), *seam(*results[:2])[1:], *seam(*results[:4])[2:]


def in_order(roots: Iterable[Expr], known: Container[Expr] = (), lean: bool = False) -> list[Expr]:
    """The nodes that `roots` need, each after its arguments, looking no further than `known`.

    The longest chain comes first, so that the others run in its shadow. It saves gelu 18%.
    If `lean`, it follows only `usual_args`.
    """

    def needs(node: Expr) -> tuple[Expr, ...]:
        return node.usual_args if lean else node.args

    def depth(node: Expr) -> int:
        return needs(node)[0].depth if lean and node.op == "seam" else node.depth

    deepest_first = partial(sorted, key=depth, reverse=True)
    return needs_first(
        deepest_first(roots), lambda n: deepest_first(() if n in known else needs(n))
    )


def needs_first[T](roots: Iterable[T], needs: Callable[[T], Iterable[T]]) -> list[T]:
    """Depth first, and with no recursion, since a user's formula can be of any length."""
    order: dict[T, None] = {}
    path: list[T] = []
    waiting = [iter(roots)]
    while True:
        for node in waiting[-1]:
            if node not in order:
                path.append(node)
                waiting.append(iter(needs(node)))
                break
        else:
            if not path:
                return list(order)
            order[path.pop()] = None
            waiting.pop()
