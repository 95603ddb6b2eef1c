"""S-shaped activations, which saturate on both sides, and what tanh leaves of x."""

from fastact.catalogue.definition import elementwise
from fastact.expr import coefficients
from fastact.expr.elementary import odd, variance
from fastact.expr.exponentials import Exponential, decay
from fastact.expr.graph import (
    Expr,
    at_most,
    equal,
    fma,
    has_clear_sign,
    often_tiny,
    signed_as,
    where,
)
from fastact.expr.polynomials import ratio


def logistic(x: Expr, e: Exponential) -> tuple[Expr, Expr]:
    """1 / (1 + exp(-x)) and its slope, given e = exp(-|x|)."""
    small, slope = e.chance  # from the large side, the slope would round to 0 from x = 17 on
    return where(has_clear_sign(x), 1 - small, small), slope


def logistic_derivatives(e: Exponential) -> tuple[Expr, Expr, Expr]:
    """At |x|, given e = exp(-|x|): the first over e, and the second and third over the first."""
    small = e.value
    second = e.minus_one / (1 + small)
    return 1 / fma(small, 2 + small, 1), second, fma(1.5 * second, second, -0.5)


@elementwise(from_output=lambda y: variance(often_tiny(y)))
def sigmoid(x: Expr) -> tuple[Expr, ...]:
    """Logistic function, 1 / (1 + exp(-x)), with range (0, 1).

    The output layer for yes/no and multi-label problems. Its slope never exceeds 1/4.

    Examples
    --------
    >>> fa.sigmoid.value_and_grad(np.array([0.0]))
    (array([0.5]), array([0.25]))
    """
    e = decay(x)
    y, slope = logistic(x, e)
    _, second, third = logistic_derivatives(e)
    return y, slope, odd(x, slope * second), slope * third


@elementwise(from_output=lambda y: fma(-y, y, 1))
def tanh(x: Expr) -> tuple[Expr, ...]:
    """Hyperbolic tangent, with range (-1, 1).

    A sigmoid centred on 0, with slope 1 there. The usual activation in recurrent networks.

    Examples
    --------
    >>> fa.tanh.value_and_grad(np.array([0.0, 20.0]))
    (array([0., 1.]), array([1.0000000e+00, 1.6993417e-17]))
    """
    return _tanh(x)


def _tanh(x: Expr) -> tuple[Expr, ...]:
    e = decay(x, rate=2)
    size = e.margin
    y = signed_as(size, x)
    # 1 - y**2 would lose the tails. It equals e * (1 + |y|)**2.
    slope = e.times(fma(size, 2 + size, 1))
    return y, slope, -2 * y * slope, fma(6 * y, y, -2) * slope


@elementwise()
def tanhshrink(x: Expr) -> tuple[Expr, ...]:
    """x - tanh(x): about x**3 / 3 near 0, and x moved towards 0 by 1 far from it.

    Examples
    --------
    >>> fa.tanhshrink(np.array([3e-9, 50.0]))
    array([9.0e-27, 4.9e+01])
    """
    size, name = abs(x), x.format.name
    cut = at_most(size, coefficients.TANH_END[name])
    square = cut * cut
    # Nothing cancels in these forms, and the ratios are so small that their errors hardly count.
    top, bottom = ratio(square, coefficients.TANH_SHORTFALL[name])
    if x.format.bits == 32:  # one division less, for a rounding that float64 has no room for
        raised = square * bottom
        shortfall = raised / fma(bottom, 3, fma(square, top, raised))
    else:
        shortfall = square / fma(square, 1 + top / bottom, 3)
    value = fma(cut, shortfall, size - cut)
    top, bottom = ratio(square, coefficients.TANH_SQUARED[name])
    part = square * bottom
    slope = where(size > cut, 1, at_most(part / (part + fma(-square, top, bottom)), 1))
    _, _, second, third = _tanh(x)
    return signed_as(value, x), slope, -second, -third


@elementwise()
def softsign(x: Expr) -> tuple[Expr, ...]:
    """x / (1 + |x|), with range (-1, 1). It saturates far more slowly than tanh.

    Examples
    --------
    >>> fa.softsign.value_and_grad(np.array([-3.0, np.inf]))
    (array([-0.75,  1.  ]), array([0.0625, 0.    ]))
    """
    size = at_most(abs(x), x.format.largest)
    inverse = 1 / (1 + size)
    slope = inverse * inverse
    second = where(equal(x, 0), 0, odd(x, -2 * inverse * slope))
    return signed_as(size / (1 + size), x), slope, second, 6 * slope * slope
