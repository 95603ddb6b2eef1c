"""Smooth rectifiers, whose slope rises from 0 to 1."""

from fastact.catalogue.definition import elementwise, number
from fastact.catalogue.sigmoidal import logistic, logistic_derivatives
from fastact.expr.elementary import beside_one, keep_nan, odd
from fastact.expr.exponentials import decay, times_power
from fastact.expr.graph import (
    Expr,
    at_least,
    at_most,
    clamp,
    exponent,
    fma,
    pow2,
    rarely,
    sqrt,
    where,
)
from fastact.expr.logarithms import log1p_of_odds, log1p_over_x


@elementwise(from_output=lambda y, beta: 0 - decay(beta * y).minus_one)
def softplus(x: Expr, beta: Expr = number(1.0, zero=False)) -> tuple[Expr, ...]:
    """Smooth rectifier, log(1 + exp(beta * x)) / beta, with no cut-off.

    The usual way to keep a variance or a rate positive. Its slope is sigmoid(beta * x).

    Examples
    --------
    >>> fa.softplus.value_and_grad(np.array([0.0, 1000.0]))
    (array([6.93147181e-01, 1.00000000e+03]), array([0.5, 1. ]))
    """
    z, format = beta * x, x.format
    e, far, whole = decay(z), decay(z, span="far"), decay(z, span="whole")
    lift = where(abs(beta) < 2.0**format.min_exponent, 2.0**format.precision, 1)  # for 1 / beta
    odds = beside_one(e.value)
    bump = rarely(
        abs(beta) < 2**-16,
        far.times(log1p_over_x(odds, 1 / (beta * lift))) * lift,
        e.times(log1p_over_x(odds, 1 / beta)),
    )
    first, second, _ = logistic_derivatives(e)
    return (
        where(z > 0, x + bump, bump),
        logistic(z, e)[0],
        times_power(whole, first, beta, 1),
        odd(z, times_power(whole, first * second, beta, 2)),
    )


@elementwise()
def log_sigmoid(x: Expr) -> tuple[Expr, ...]:
    """log(sigmoid(x)), which is -softplus(-x): the log-likelihood of a yes, from its logit.

    Examples
    --------
    >>> fa.log_sigmoid(np.array([-1000.0, 50.0]))
    array([-1.00000000e+03, -1.92874985e-22])
    """
    e = decay(x)
    first, second, _ = logistic_derivatives(e)
    value = at_most(x, 0) - log1p_of_odds(e.value)
    return value, logistic(-x, e)[0], e.times(-first), odd(x, e.times(-first * second))


@elementwise()
def squareplus(x: Expr, b: Expr = number(4.0, lowest=0)) -> tuple[Expr, ...]:
    """(x + sqrt(x**2 + b)) / 2: a softplus with no exponential (arXiv:2112.11687).

    Examples
    --------
    >>> fa.squareplus(np.array([-1e20, 0.0]))
    array([1.e-20, 1.e+00])
    """
    format, size, b = x.format, abs(x), abs(b)  # b may be -0
    # Powers of 2 keep every step in range. Past `end` units of sqrt(b), the slope is 0 or 1.
    half = (format.max_exponent + format.precision) // 2
    doublings = at_least(exponent(sqrt(b)), -half)
    unit, end = pow2(doublings), 2.0 ** (half + 1)
    shrink = 2.0 ** -(format.max_exponent // 4 + format.precision)
    scale, lift = shrink * pow2(-doublings), 16 * end * at_most(unit, 1)
    z, c = size * scale, b * scale * scale
    short = at_most(z, end * shrink)
    square = fma(short, short, at_least(c, shrink**2 / 4))  # the floor is for x = b = 0
    root = sqrt(square)
    # As with gelu, f(x) = x + f(-x). There the slope is b / (2 root (root + size)), which does not
    # cancel, and the value is that times the root: one division gives both. With b just over
    # a power of 4 and x near 0, the roundings leave no room for another under 3.5 ULP.
    lifted = c * lift * 0.5 / fma(root, fma(z, 2, -short), square)
    value, slope = fma(lifted, root * (1 / (scale * lift)), at_least(x, 0)), lifted * (1 / lift)
    whole = at_least(root * (1 / scale), size)
    sine, cosine = sqrt(b) / whole, at_most(size, format.largest) / whole
    rate = sine / whole
    return (
        value,
        where(x > 0, 1 - slope, slope),
        0.5 * sine * rate,
        odd(x, -1.5 * cosine * rate * rate),
    )


@elementwise()
def sparse_plus(x: Expr) -> tuple[Expr, ...]:
    """0 up to -1, x from 1 on, and (x + 1)**2 / 4 between: a softplus that reaches 0.

    Its slope is `sparse_sigmoid`.

    Examples
    --------
    >>> fa.sparse_plus.value_and_grad(np.array([-2.0, 0.0, 2.0]))
    (array([0.  , 0.25, 2.  ]), array([0. , 0.5, 1. ]))
    """
    slope = clamp(fma(x, 0.5, 0.5), 0, 1)
    return where(x > 1, x, slope * slope), slope, keep_nan(x, where(abs(x) < 1, 0.5, 0))
