"""The exponential, and rectifiers whose left side is one."""

from fractions import Fraction
from functools import partial

from fastact.catalogue.definition import elementwise, number
from fastact.expr.exponentials import exp_of_any, exp_of_negative, times_power
from fastact.expr.graph import Expr, Value, fma, often_tiny, rarely, where

SELU_SCALE = Fraction("1.0507009873554804934193349852946")
SELU_FLOOR = SELU_SCALE * Fraction("1.6732632423543772848170429916717")


@elementwise(from_output=often_tiny)
def exp(x: Expr) -> tuple[Expr, ...]:
    """The exponential, which is each of its own derivatives.

    The output layer for counts and rates, as in Poisson regression.

    Examples
    --------
    >>> fa.exp(np.array([-np.inf, 1.0]))
    array([0.        , 2.71828183])
    """
    return (exp_of_any(x, "wide").value,) * 4


@elementwise(
    from_output=lambda y, alpha: where(y > 0, 1, y + alpha), ambiguous=lambda alpha: alpha < 0
)
def elu(x: Expr, alpha: Expr = number(1.0)) -> tuple[Expr, ...]:
    """Exponential linear unit: x if x > 0, else alpha * (exp(x) - 1) (arXiv:1511.07289).

    It levels off at -alpha, which pulls a layer's mean towards 0. The slope at 0 is `alpha`.

    Examples
    --------
    >>> fa.elu.value_and_grad(np.array([-1.0, 2.0]))
    (array([-0.63212056,  2.        ]), array([0.36787944, 1.        ]))
    """
    e = exp_of_negative(x)
    slope = rarely(abs(alpha) > 2**16, exp_of_negative(x, "far").times(alpha), e.times(alpha))
    return _rectified(x, x, 1, alpha * e.minus_one, slope, slope, slope)


def _rectified(x: Expr, value: Expr, slope: Value, *left: Expr) -> tuple[Expr, ...]:
    """A straight line for x > 0, and otherwise the value and derivatives that follow."""
    return tuple(where(x > 0, *sides) for sides in zip((value, slope, 0, 0), left, strict=True))


@elementwise(from_output=lambda y, alpha: where(y > 0, 1, (y + alpha) / alpha))
def celu(x: Expr, alpha: Expr = number(1.0, zero=False)) -> tuple[Expr, ...]:
    """Continuous elu: x if x > 0, else alpha * (exp(x / alpha) - 1) (arXiv:1704.07483).

    Its slope is 1 on both sides of 0, whatever `alpha` is.

    Examples
    --------
    >>> fa.celu.value_and_grad(np.array([-np.inf, 0.0]), 2.0)
    (array([-2.,  0.]), array([0., 1.]))
    """
    z = x / alpha
    e, is_straight = exp_of_negative(z), z > -(2.0**-60)  # where z may have underflowed
    usual = where(is_straight, x, alpha * e.minus_one), where(is_straight, 1, e.value)
    # A negative alpha makes exp grow, and overflow before its product does.
    e = exp_of_any(z)
    value = where(z > 40, times_power(e, 1, alpha, 1), alpha * e.minus_one)
    value = where(z < 2.0**-60, x, value)
    general = _rectified(x, x, 1, value, e.value, *(times_power(e, 1, alpha, n) for n in (-1, -2)))
    return *map(partial(rarely, alpha < 0), general, usual), *general[2:]


def _selu_slope(y: Expr) -> Expr:
    high, low = y.format.split(SELU_FLOOR)  # near the floor, y cancels all of `high`
    return where(y > 0, SELU_SCALE, y + high + low)


@elementwise(from_output=_selu_slope)
def selu(x: Expr) -> tuple[Expr, ...]:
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
    right = fma(x, SELU_SCALE - 1, x)
    return _rectified(x, right, SELU_SCALE, SELU_FLOOR * e.minus_one, *[e.times(SELU_FLOOR)] * 3)
