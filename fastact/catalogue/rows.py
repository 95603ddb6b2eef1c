"""Functions along an axis."""

from math import inf

from fastact.catalogue.definition import along_rows
from fastact.expr.elementary import exp, exp_reach, nearest_integer
from fastact.expr.graph import (
    Expr,
    at_least,
    at_most,
    equal,
    fma,
    parked,
    remainder,
    row_max,
    row_sum,
    where,
)

# Up to here exp(max) leaves room for any row's sum. From here on, an entry whose distance from the
# max is not exact weighs under exp(-22).
MODERATE = 44


def _exact_shift(peak: Expr) -> Expr:
    """What to subtract from a row with this max, so that no difference that counts is rounded.

    The max itself would round equal entries the same way, and a long row's sum would show it.

    - From 0 to MODERATE, nothing needs subtracting.
    - From -MODERATE to 0, the nearest integer subtracts exactly.
    - Beyond, the max does, from every entry within a factor of 2.
    """
    return where(abs(peak) < MODERATE, nearest_integer(at_most(peak, 0), 1), peak)


def _weights(logits: Expr, shift: Expr) -> Expr:
    """exp(logits - shift). Entries of +inf get 1, and an empty row gets 0 throughout."""
    gap = at_least(logits - where(shift > -inf, shift, 0), -exp_reach(logits.format))
    return exp(where(equal(logits, inf), 0, gap)).value


def _over(total: Expr, part: Expr) -> Expr:
    """part / total, for one division a row. A row's only entry gets exactly 1."""
    inverse = 1 / at_least(total, 0.5)  # only an empty row sums to less
    shortfall = fma(-remainder(total), inverse, fma(-total, inverse, 1))
    return fma(part, inverse, part * (shortfall * inverse))


def _weigh(weights: Expr, values: Expr) -> Expr:
    """Their product, where a weight of 0 silences even an infinite or NaN value."""
    return where(equal(weights, 0), 0, weights * values)


def _shrink(size: Expr) -> Expr:
    """A power of 2 that makes numbers of this size safe to add up."""
    room = 2.0 ** (size.format.max_exponent // 2)
    return where(size > room, 1 / room, 1)


def _backward_from_output(dy: Expr, y: Expr) -> Expr:
    mean = row_sum(_weigh(y, dy))
    shrink = _shrink(abs(mean))
    return _weigh(y, fma(dy, shrink, -mean * shrink)) * (1 / shrink)


def _backward(dy: Expr, logits: Expr) -> Expr:
    # Here the top weight must be exactly 1, or a saturated row's gradient would be rounding noise.
    weights = _weights(logits, row_max(logits))
    total, shrink = row_sum(weights), _shrink(row_max(abs(dy)))
    dy = dy * shrink
    # The weights and not y in this sum, so that it needs no pass of its own.
    mean = _over(total, row_sum(_weigh(weights, dy)))
    return _weigh(_over(total, weights), dy - mean) * (1 / shrink)


@along_rows(backward=_backward, from_output=_backward_from_output)
def softmax(logits: Expr) -> Expr:
    """exp(z) / sum(exp(z)) along `axis`, for z = scale * x + bias.

    The output layer for one class of many, and the weights in attention. A row with nothing in it
    (all -inf, or all masked) gives 0. Entries of +inf share their row's mass equally. An unmasked
    NaN makes its row NaN.

    Parameters
    ----------
    axis : int, tuple of ints or None
        The axes that make up a row. None is all of them.
    scale : float
    bias : array_like, optional
        Broadcasts against `x`.
    where : array_like of bool, optional
        Broadcasts against `x`. Where it is false the entry takes no part, and gets 0.
    out : ndarray, optional
        Takes the result, whose shape and type it must have. It may be an input.

    Examples
    --------
    >>> fa.softmax(np.array([1.0, 1.0, 9.0]), where=np.array([True, True, False]))
    array([0.5, 0.5, 0. ])
    """
    weights = parked(_weights(logits, _exact_shift(row_max(logits))))
    return _over(row_sum(weights), weights)
