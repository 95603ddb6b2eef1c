"""Activations that multiply x by a gate, which x itself opens."""

from fractions import Fraction
from functools import partial

from fastact.catalogue.definition import elementwise, number
from fastact.catalogue.sigmoidal import logistic_derivatives
from fastact.expr.elementary import beside_one, keep_nan, odd
from fastact.expr.exponentials import (
    SATURATED,
    Exponential,
    Span,
    decay,
    exp,
    reach,
    times_power,
)
from fastact.expr.graph import (
    Expr,
    Value,
    at_least,
    at_most,
    clamp,
    copysign,
    equal,
    fma,
    rarely,
    where,
)


def logistic_gate(x: Expr, e: Exponential, tangent: Expr) -> tuple[Expr, Expr]:
    """f(x) = x * sigmoid(g(x)) and its slope, from e = exp(-g(x)) and tangent = 1 + x * g'(x).

    The caller cuts g off at -reach and SATURATED, and keeps x finite at the first of those.
    """
    odds, cut = e.capped()  # or they would overflow before the tail has ended
    square = fma(odds, odds, fma(odds, 2, 1))  # of 1 + odds, with one rounding if they are large
    return cut(x / (1 + odds)), cut(fma(tangent, odds, 1) / square)


def logistic_gate_bends(size: Expr, e: Exponential, *rates: Value) -> tuple[Expr, Expr]:
    """For an odd g: f''(size) and f'''(size), over e = exp(-g(size)), given g's derivatives."""
    g1, g2, g3 = rates
    first, second, third = logistic_derivatives(e)
    bend = fma(second, g1 * g1, g2)
    twist = fma(fma(third, g1 * g1, 3 * second * g2), g1, g3)
    return first * fma(size, bend, 2 * g1), first * fma(size, twist, 3 * bend)


@elementwise()
def silu(x: Expr, beta: Expr = number(1.0)) -> tuple[Expr, ...]:
    """Sigmoid linear unit, or swish: x * sigmoid(beta * x) (arXiv:1710.05941).

    Examples
    --------
    >>> fa.silu.value_and_grad(np.array([-np.inf, 0.0]))
    (array([-0.,  0.]), array([-0. ,  0.5]))
    """
    format = x.format

    def gated(x: Expr, z: Expr, span: Span) -> tuple[Expr, Expr]:
        g = at_most(z, SATURATED)
        return logistic_gate(x, exp(g, -1, span=span), 1 + g)

    kept = at_least(x, -reach(format) / beta)
    usual = gated(kept, beta * kept, "near")
    # A beta under 2**-16 leaves a longer tail, or puts it on the right.
    finite = clamp(x, -format.largest, format.largest)
    z = beta * where(equal(beta, 0), finite, x)
    general = gated(where(z < 0, finite, x), at_least(z, -reach(format, "far")), "far")

    size, whole = at_most(abs(z), reach(format, "whole")), decay(z, span="whole")
    second, third = logistic_gate_bends(size, decay(z), 1, 0, 0)
    return (
        *map(partial(rarely, beta < 2**-16), general, usual),
        times_power(whole, second, beta, 1),
        odd(z, times_power(whole, third, beta, 2)),
    )


@elementwise()
def mish(x: Expr) -> tuple[Expr, ...]:
    """x * tanh(softplus(x)) (arXiv:1908.08681).

    Examples
    --------
    >>> fa.mish.value_and_grad(np.array([0.0, 5000.0]))
    (array([   0., 5000.]), array([0.6, 1. ]))
    """
    size = at_most(abs(x), reach(x.format))
    e = exp(size, -1)
    small, is_left = beside_one(e.value), x < 0
    # With exp(x) = a / b, the gate is a (a + 2 b) / total. The larger of a and b is 1.
    a, b = where(is_left, e.value, 1), where(is_left, 1, e.value)
    total = fma(small, fma(small, where(is_left, 1, 2), 2), where(is_left, 2, 1))
    # The gate is small * (1 - loss) on the left and 1 - loss on the right, with loss <= 0.4.
    loss = fma(small, small, small * where(is_left, 1, small)) / total
    near = copysign(size, x)
    value = where(is_left, e.times(fma(size, loss, -size)), fma(-near, loss, x))

    left_gate = fma(-small, loss, small)
    # On the left the gate's slope is small * (1 - dent), and on the right loss * part.
    part = where(is_left, small * small, fma(small, 2, 2)) / total
    dent = fma(left_gate, 1 - part, part)
    left = e.times(fma(size, dent, 1 - size - loss))
    slope = where(is_left, left, 1 + fma(size * loss, part, -loss))

    # The gate's second and third derivatives, over its first.
    gate = where(is_left, left_gate, 1 - loss)
    rise, fall = a / (1 + small), b / (1 + small)
    first = 4 * (1 + small) / (total * total) * b
    second = fma(-2 * gate, rise, fall)
    third = fma(second, second, -rise * fma(fall, fma(gate, 2, 1), 2 * first * e.value))
    higher = fma(near, second, 2), fma(near, third, 3 * second)
    return value, slope, *(e.times(first * factor) for factor in higher)


@elementwise()
def hardswish(x: Expr) -> tuple[Expr, ...]:
    """x * hardsigmoid(x): 0 up to -3, x from 3 on, and x * (x + 3) / 6 between (arXiv:1905.02244).

    The slope is 0 at -3, and 1 at 3.

    Examples
    --------
    >>> fa.hardswish.value_and_grad(np.array([0.0, 3.0]))
    (array([0., 3.]), array([0.5, 1. ]))
    """
    cut = at_least(x, -3)
    value = cut * at_most((cut + 3) * Fraction(1, 6), 1)
    slope = where(x <= -3, 0, where(x >= 3, 1, fma(x, Fraction(1, 3), 0.5)))
    return value, slope, keep_nan(x, where(abs(x) < 3, Fraction(1, 3), 0))
