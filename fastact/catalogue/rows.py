"""Functions along an axis."""

from fastact.catalogue.definition import along_rows
from fastact.expr.elementary import LN2, exp, exp_reach, nearest_integer
from fastact.expr.graph import Expr, at_least, at_most, equal, fma, parked, row_max, row_sum, where


def _clip(x: Expr, limit: float) -> Expr:
    return at_most(at_least(x, -limit), limit)


def _weights(logits: Expr) -> Expr:
    """exp(logits), scaled so that the row's largest is about 1.

    logits - max would round, the same way for equal entries, and a long row's sum would show it.
    So a moderate max is divided out as a power of 2. A large one is subtracted, and that is exact
    for every entry close enough to count.
    """
    reach, peak = exp_reach(logits.format), row_max(logits)
    shift = where(abs(peak) < 2 * reach, 0, _clip(peak, logits.format.largest))
    # With the clips, entries of +inf tie at the top, and a row of -inf stays far below it.
    top = _clip(peak - shift, 2 * reach)
    e = exp(at_most(at_least(logits - shift, top - reach), top))
    return e.doubled(nearest_integer(top, -1 / LN2)).value


def _share(part: Expr, weights: Expr) -> Expr:
    """part / sum(weights), for one division a row. A row's only entry gets exactly 1."""
    total = at_least(row_sum(weights), 0.5)  # only an empty row sums to less
    inverse = 1 / total
    return fma(part, inverse, part * (fma(-total, inverse, 1) * inverse))


def _weigh(weights: Expr, values: Expr) -> Expr:
    """Their product, where a weight of 0 silences even an infinite or NaN value."""
    return where(equal(weights, 0), 0, weights * values)


def _backward_from_output(dy: Expr, y: Expr) -> Expr:
    return _weigh(y, dy - row_sum(_weigh(y, dy)))


def _backward(dy: Expr, logits: Expr) -> Expr:
    weights = _weights(logits)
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
    weights = parked(_weights(logits))
    return _share(weights, weights)
