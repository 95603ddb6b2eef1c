"""S-shaped activations, which saturate on both sides."""

from fastact.catalogue.definition import elementwise
from fastact.expr.elementary import decay
from fastact.expr.graph import Expr, copysign, fma, where


def logistic(x: Expr, e: Expr) -> Expr:
    """1 / (1 + exp(-x)), given e = exp(-|x|)."""
    return where(x < 0, e, 1) / (1 + e)


@elementwise(from_output=lambda y: fma(-y, y, y))
def sigmoid(x: Expr) -> tuple[Expr, Expr]:
    """Logistic function, 1 / (1 + exp(-x)), with range (0, 1).

    The output layer for yes/no and multi-label problems. Its slope never exceeds 1/4.

    Examples
    --------
    >>> fa.sigmoid.value_and_grad(np.array([0.0]))
    (array([0.5]), array([0.25]))
    """
    e = decay(x).value
    y = logistic(x, e)
    # y * (1 - y) would round to 0 from x = 17 on. It is the same for the smaller of y and 1 - y.
    small = where(x < 0, y, e * y)
    return y, fma(-small, small, small)


@elementwise(from_output=lambda y: fma(-y, y, 1))
def tanh(x: Expr) -> tuple[Expr, Expr]:
    """Hyperbolic tangent, with range (-1, 1).

    A sigmoid centred on 0, with slope 1 there. The usual activation in recurrent networks.

    Examples
    --------
    >>> fa.tanh.value_and_grad(np.array([0.0, 20.0]))
    (array([0., 1.]), array([1.0000000e+00, 1.6993417e-17]))
    """
    e = decay(x, rate=2)
    below_one = e.minus_one
    size = below_one / (-2 - below_one)
    # 1 - y**2 would lose the tails. It equals e * (1 + |y|)**2.
    return copysign(size, x), e.times(fma(size, 2 + size, 1))
