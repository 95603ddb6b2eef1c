"""Functions along an axis."""

from math import inf

from fastact.dispatch.rows import along_rows
from fastact.expr.elementary import exp, exp_reach, sum_error
from fastact.expr.graph import Expr, at_least, equal, parked, row_max, row_sum, where


def _weights(logits: Expr) -> Expr:
    """exp(logits - max). In a row with +inf those entries get 1, and in an empty one none does."""
    peak = row_max(logits)
    peak = where(peak > -inf, peak, 0)
    gap, floor = logits - peak, -exp_reach(logits.format)
    # Many equal entries would all round the same way here, and that would show in their sum.
    lost = where(gap > floor, sum_error(logits, -peak, gap), 0)
    return exp(where(equal(logits, peak), 0, at_least(gap, floor)), plus=lost).value


def _share(weights: Expr) -> Expr:
    return 1 / at_least(row_sum(weights), 1)  # only an empty row sums to less


def _weigh(weights: Expr, values: Expr) -> Expr:
    """Their product, where a weight of 0 silences even an infinite or NaN value."""
    return where(equal(weights, 0), 0, weights * values)


def _backward_from_output(dy: Expr, y: Expr) -> Expr:
    return _weigh(y, dy - row_sum(_weigh(y, dy)))


def _backward(dy: Expr, logits: Expr) -> Expr:
    weights = _weights(logits)
    share = _share(weights)
    # Weights and not y in the sum, so that it takes no pass of its own.
    return _weigh(weights * share, dy - row_sum(_weigh(weights, dy)) * share)


@along_rows(_backward, _backward_from_output)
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
    weights = parked(_weights(logits))
    return weights * _share(weights)
