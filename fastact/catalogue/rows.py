"""Functions along an axis."""

from math import inf

from fastact.catalogue.definition import along_rows
from fastact.expr.elementary import fails, keep_nan, weigh
from fastact.expr.exponentials import exp_of_negative
from fastact.expr.graph import (
    Expr,
    at_most,
    constant,
    equal,
    fma,
    often_tiny,
    parked,
    rarely,
    row_max,
    row_sum,
    where,
)
from fastact.expr.weights import Row, Total, gap, plain_weights, weights_of


def _room(like: Expr) -> float:
    return float(2 ** (like.format.max_exponent // 2))


def _shrink(size: Expr) -> Expr:
    """A power of 2 that makes numbers of this size safe to add up."""
    return where(size > _room(size), 1 / _room(size), 1)


def _backward_from_output(dy: Expr, y: Expr) -> Expr:
    y = often_tiny(y)
    mean = row_sum(weigh(y, dy))
    shrink = _shrink(abs(mean))
    return weigh(y, fma(dy, shrink, -mean * shrink)) * (1 / shrink)


def _backward(dy: Expr, logits: Expr) -> Expr:
    # Here the top weight must be exactly 1, or a saturated row's gradient would be rounding noise.
    weights = often_tiny(parked(plain_weights(logits, row_max(logits))))
    total, shrink = Total.of(weights), _shrink(row_max(abs(dy)))
    dy = dy * shrink
    # The weights and not y in this sum, so that it needs no pass of its own.
    mean = total.share(row_sum(weigh(weights, dy)))
    gradient = weights * ((dy - mean) * total.share(constant(1, like=mean)))
    # As `weigh` does, but in a row with a NaN no weight counts as 0.
    return where(equal(weights, 0 * total.high), 0, gradient) * (1 / shrink)


@along_rows(backward=_backward, from_output=_backward_from_output, masked=0)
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
    # Its bound grows with the distance from the max.
    weights = parked(weights_of(logits, row_max(logits), may_drift=True))
    return Total.of(weights).share(weights)


def log_softmax_gradient(dy: Expr, row: Row) -> Expr:
    """dy - share * sum(dy), where a top entry's 1 - share is not rounded."""
    share, top, not_top = map(row.total.share, (row.weights, row.top, row.others))
    at_top, elsewhere = _sums_apart(row.is_top, dy)
    dominant = (dy - at_top) + fma(at_top, not_top, -top * elsewhere)
    gradient = where(row.is_top, dominant, dy - weigh(share, at_top + elsewhere))
    return rarely(equal(row.total.high, 0), 0, gradient)


def _sums_apart(condition: Expr, terms: Expr) -> tuple[Expr, Expr]:
    return row_sum(where(condition, terms, 0)), row_sum(where(condition, 0, terms))


def _log_backward(dy: Expr, logits: Expr) -> Expr:
    shrink = _shrink(row_max(abs(dy)))
    return log_softmax_gradient(dy * shrink, Row(logits, keep=parked)) * (1 / shrink)


def _log_backward_from_output(dy: Expr, y: Expr) -> Expr:
    e, room = exp_of_negative(at_most(y, 0)), _room(y)
    power, excess = e.apart

    def gradient(dy: Expr, lead: Expr, rest: Expr) -> Expr:
        """dy - exp(y) * (lead + rest). A dominant entry's dy is `lead`, and cancels exactly."""
        return fma(-power, fma(excess, lead + rest, rest), fma(-power, lead, dy))

    lead, rest = _sums_apart(y > -0.5, dy)  # only one share can be so large
    # A shrunk sum stands in where those overflow. That spares a pass to find the size of dy.
    small, small_lead, small_rest = (value * (1 / room) for value in (dy, lead, rest))
    total, is_empty = row_sum(small), equal(row_max(y), -inf)
    split = gradient(small, small_lead, small_rest)
    general = where(abs(small_lead + small_rest) < inf, split, small - weigh(e.value, total))
    general = where(is_empty, keep_nan(y, 0), general * room)
    size = where(is_empty, inf, abs(lead) + abs(rest))
    return rarely(fails(size < room), general, gradient(dy, lead, rest))


@along_rows(backward=_log_backward, from_output=_log_backward_from_output, masked=-inf)
def log_softmax(logits: Expr) -> Expr:
    """z - log(sum(exp(z))) along `axis`, for z = scale * x + bias.

    It takes the arguments of `softmax`. Masked entries, and a row with nothing in it, get -inf. A
    dominant entry keeps its small distance from 0.

    Examples
    --------
    >>> fa.log_softmax(np.array([20.0, 0.0]))
    array([-2.06115362e-09, -2.00000000e+01])
    """
    row = Row(logits)
    return gap(logits, row.peak) - row.overhang


def logsumexp(logits: Expr) -> tuple[Expr, Expr]:
    """log(sum(exp(z))) along `axis`, for z = scale * x + bias.

    It takes the arguments of `softmax`, and `keepdims`. A row with nothing in it gives -inf.

    Examples
    --------
    >>> fa.logsumexp.value_and_grad(np.array([[1000.0, 1000.0]]))
    (array([1000.69314718]), array([[0.5, 0.5]]))
    """
    row = Row(logits, keep=parked)
    return row.peak + row.overhang, row.total.share(row.weights)
