"""Functions along an axis."""

from math import inf

from fastact.catalogue.definition import along_rows
from fastact.expr.elementary import LN2, Exponential, exp, exp_reach, nearest_integer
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


def _weights(logits: Expr) -> tuple[Exponential, Expr]:
    """exp(logits - shift), and the largest logits - shift, from -1/2 to MODERATE.

    Shifting by the max would round equal entries the same way, and a long row's sum would show it.
    This shift is exact wherever it counts.
    """
    peak = row_max(logits)
    shift = where(abs(peak) < MODERATE, nearest_integer(at_most(peak, 0), 1), peak)
    gap = at_least(logits - where(peak > -inf, shift, 0), -exp_reach(logits.format))
    top = where(abs(peak) < MODERATE, peak - shift, 0)
    return exp(where(equal(logits, inf), 0, gap)), top


def _share(part: Expr, weights: Expr) -> Expr:
    """part / sum(weights), for one division a row. A row's only entry gets exactly 1."""
    total = row_sum(weights)
    inverse = 1 / at_least(total, 0.5)  # only an empty row sums to less
    shortfall = fma(-remainder(total), inverse, fma(-total, inverse, 1))
    return fma(part, inverse, part * (shortfall * inverse))


def _weigh(weights: Expr, values: Expr) -> Expr:
    """Their product, where a weight of 0 silences even an infinite or NaN value."""
    return where(equal(weights, 0), 0, weights * values)


def _backward_from_output(dy: Expr, y: Expr) -> Expr:
    return _weigh(y, dy - row_sum(_weigh(y, dy)))


def _backward(dy: Expr, logits: Expr) -> Expr:
    e, top = _weights(logits)
    weights = e.doubled(nearest_integer(top, -1 / LN2)).value  # so that dy can be of any size
    # The weights and not y in this sum, so that it needs no pass of its own.
    mean = _share(row_sum(_weigh(weights, dy)), weights)
    return _weigh(_share(weights, weights), dy - mean)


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
    weights = parked(_weights(logits)[0].value)
    return _share(weights, weights)
