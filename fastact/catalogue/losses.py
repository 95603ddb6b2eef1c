"""Output layers: an activation and its loss in one, with the gradient in the logits."""

from math import inf

from fastact.catalogue.rows import log_softmax_gradient
from fastact.expr.elementary import weigh
from fastact.expr.exponentials import decay
from fastact.expr.graph import Expr, fma, parked, row_max, row_sum, where
from fastact.expr.logarithms import log1p_of_odds
from fastact.expr.weights import Row, Total, gap, log_of_total, weights_of


def softmax_cross_entropy(logits: Expr, target: Expr) -> tuple[Expr, Expr]:
    """-sum(target * log_softmax(logits)) along `axis`: the loss of each row.

    Parameters
    ----------
    target : array_like
        An integer label for each row, or probabilities in the logits' shape.
    axis : int, tuple of ints or None
        The axes that make up a row. A label counts along them in C order.
    weight : float or array_like, optional
        Multiplies the loss and the gradient. It broadcasts to one for each row.
    label_smoothing : float
        The share of the target that is spread evenly over the classes.
    ignore_index : int, optional
        Rows with this label get a loss and a gradient of 0.

    Examples
    --------
    >>> fa.softmax_cross_entropy.value_and_grad(np.zeros((1, 2)), [1])
    (array([0.69314718]), array([[ 0.5, -0.5]]))
    """
    row = Row(logits, keep=parked)
    below_peak = row_sum(weigh(target, gap(logits, row.peak)))
    loss = fma(row_sum(target), row.overhang, 0 - below_peak)
    return loss, log_softmax_gradient(0 - target, row)


def one_hot_cross_entropy(logits: Expr, is_label: Expr) -> tuple[Expr, Expr]:
    """The same for a target of 0s and one 1, with one exponential and one sum."""
    peak, own = row_max(logits), row_max(where(is_label, logits, -inf))
    weights = parked(weights_of(logits, peak))
    top, mine = weights_of(peak, peak), weights_of(own, peak)
    others = Total.of(weights * where(is_label, 0, 1))  # a product keeps the label's own NaN
    loss = log_of_total(top, others.high - (top - mine)) - gap(own, peak)
    return loss, others.plus(mine).share(where(is_label, -others.high, weights))


def sigmoid_cross_entropy(logits: Expr, target: Expr) -> tuple[Expr, Expr, Expr]:
    """-target * log(p) - (1 - target) * log(1 - p), for p = sigmoid(logits): each element's loss.

    `target` and `weight` broadcast against the logits. `value_and_grad` adds the gradient, and
    with `order=2` the Hessian's diagonal too.

    Examples
    --------
    >>> fa.sigmoid_cross_entropy.value_and_grad([0.0, 50.0], [0, 1])
    (array([6.93147181e-01, 1.92874985e-22]), array([ 5.00000000e-01, -1.92874985e-22]))
    """
    e, is_yes = decay(logits), logits > 0
    # The target's and the model's probability of the answer that the model finds less likely.
    miss, (doubt, bend) = where(is_yes, 1 - target, target), e.chance
    loss = weigh(miss, abs(logits)) + log1p_of_odds(e.value)
    return loss, where(is_yes, miss - doubt, doubt - miss), bend
