"""Rectifiers whose left side is an exponential."""

from fractions import Fraction

from fastact.catalogue.definition import elementwise, number
from fastact.catalogue.sigmoidal import logistic
from fastact.expr.elementary import decay, exp_of_negative, log1p_over_x, moderated
from fastact.expr.graph import Expr, fma, where

SELU_SCALE = Fraction("1.0507009873554804934193349852946")
SELU_FLOOR = SELU_SCALE * Fraction("1.6732632423543772848170429916717")


@elementwise(
    from_output=lambda y, alpha: where(y > 0, 1, y + alpha), ambiguous=lambda alpha: alpha < 0
)
def elu(x: Expr, alpha: Expr = number(1.0)) -> tuple[Expr, Expr]:
    """Exponential linear unit: x if x > 0, else alpha * (exp(x) - 1) (arXiv:1511.07289).

    It levels off at -alpha, which pulls a layer's mean towards 0. The slope at 0 is `alpha`.

    Examples
    --------
    >>> fa.elu.value_and_grad(np.array([-1.0, 2.0]))
    (array([-0.63212056,  2.        ]), array([0.36787944, 1.        ]))
    """
    e = exp_of_negative(x)
    factor, doublings = moderated(alpha)
    return where(x > 0, x, alpha * e.minus_one), where(x > 0, 1, e.doubled(doublings).times(factor))


def _selu_slope(y: Expr) -> Expr:
    high, low = y.format.split(SELU_FLOOR)  # near the floor, y cancels all of `high`
    return where(y > 0, SELU_SCALE, y + high + low)


@elementwise(from_output=_selu_slope)
def selu(x: Expr) -> tuple[Expr, Expr]:
    """Scaled exponential linear unit, 1.0507 * elu(x, 1.6733) (arXiv:1706.02515).

    With weights of variance 1 / fan-in, these constants hold each layer at mean 0 and variance 1.
    The slope at 0 is the left side's.

    Examples
    --------
    >>> fa.selu(np.array([-np.inf, 1.0]))
    array([-1.75809934,  1.05070099])
    """
    e = exp_of_negative(x)
    # With the whole scale rounded, the product would overflow at the wrong x.
    value = where(x > 0, fma(x, SELU_SCALE - 1, x), SELU_FLOOR * e.minus_one)
    return value, where(x > 0, SELU_SCALE, e.times(SELU_FLOOR))


@elementwise(from_output=lambda y, beta: 0 - decay(beta * y).minus_one)
def softplus(x: Expr, beta: Expr = number(1.0, zero=False)) -> tuple[Expr, Expr]:
    """Smooth rectifier, log(1 + exp(beta * x)) / beta, with no cut-off.

    The usual way to keep a variance or a rate positive. Its slope is sigmoid(beta * x).

    Examples
    --------
    >>> fa.softplus.value_and_grad(np.array([0.0, 1000.0]))
    (array([6.93147181e-01, 1.00000000e+03]), array([0.5, 1. ]))
    """
    z = beta * x
    e = decay(z)
    divisor, doublings = moderated(beta)
    small = e.value
    bump = e.doubled(-doublings).times(log1p_over_x(small, 1 / divisor))
    return where(z > 0, x + bump, bump), logistic(z, small)
