"""The identity, the step, and the relus."""

from math import inf, nan

from fastact.catalogue.definition import elementwise, learned, number, with_learned
from fastact.expr.elementary import is_nonzero, keep_nan
from fastact.expr.graph import Expr, Value, at_least, at_most, equal, fma, rarely, where

_TINY = 2.0**-149  # a smaller cap may round to 0


def _leak(slope: Expr, x: Expr) -> Expr:
    """slope * x for x <= 0. A slope of 0 gives +0, at -inf too."""
    return slope * at_least(x, where(equal(slope, 0), 0, -inf))


def _leaky_slope(x: Expr, slope: Value) -> Expr:
    return keep_nan(x, where(x > 0, 1, slope))


def _relu_slope(x: Expr, negative_slope: Expr, max_value: Expr, threshold: Value) -> Expr:
    cap = where(max_value < inf, max_value, nan)  # not even +inf reaches a cap that is not there
    return keep_nan(x, where(x > threshold, where(x >= cap, 0, 1), negative_slope))


@elementwise(from_output=lambda y: keep_nan(y, 1))
def linear(x: Expr) -> tuple[Expr, Expr]:
    """The identity, x.

    The output layer for regression. With `bias=` it is a plain addition.

    Examples
    --------
    >>> fa.linear.value_and_grad(np.array([-2.0, 3.0]))
    (array([-2.,  3.]), array([1., 1.]))
    """
    return x, keep_nan(x, 1)


@elementwise()
def step(
    x: Expr, threshold: Expr = number(0.0, infinite=True), at_threshold: Expr = number(1.0)
) -> tuple[Expr, Expr]:
    """0 below `threshold`, 1 above it, and `at_threshold` on it.

    The perceptron's activation. Its slope is 0 everywhere, so gradient descent cannot train it.

    Examples
    --------
    >>> fa.step(np.array([-1.0, 0.0, 1.0]), at_threshold=0.5)
    array([0. , 0.5, 1. ])
    """
    slope = keep_nan(x, 0)
    return where(x > threshold, 1, where(equal(x, threshold), at_threshold, slope)), slope


@elementwise(
    # Where it is not ambiguous, y is above 0 just where x is above the threshold.
    from_output=lambda y, threshold, **rest: _relu_slope(y, threshold=0, **rest),
    ambiguous=lambda slope, cap, threshold: (
        slope < 0 or threshold < 0 or (slope > 0 and cap < _TINY)
    ),
)
def relu(
    x: Expr,
    negative_slope: Expr = number(0.0),
    max_value: Expr = number(None, infinite=True),
    threshold: Expr = number(0.0),
) -> tuple[Expr, Expr]:
    """Rectified linear unit, max(x, 0).

    With parameters it is Keras's: min(x, max_value) above `threshold`, and otherwise
    negative_slope * (x - threshold). The slope is `negative_slope` at the threshold, and 0 at
    `max_value`.

    Examples
    --------
    >>> fa.relu.value_and_grad(np.array([-1.0, 0.0, 2.0]))
    (array([0., 0., 2.]), array([0., 0., 1.]))
    >>> fa.relu(np.array([-1.0, 9.0]), negative_slope=0.5, max_value=6)
    array([-0.5,  6. ])
    """
    # x - threshold can overflow where its product with the slope does not.
    huge = 2.0 ** (x.format.max_exponent - x.format.precision)
    shrink = where(threshold > huge, where(abs(negative_slope) < 1, 0.5, 1), 1)
    below = _leak(negative_slope / shrink, fma(x, shrink, -threshold * shrink))
    value = where(x > threshold, at_most(x, max_value), below)
    slope = _relu_slope(x, negative_slope, max_value, threshold)
    has_options = is_nonzero(where(max_value < inf, 1, abs(negative_slope) + abs(threshold)))
    plain_value, plain_slope = at_least(x, 0), _leaky_slope(x, 0)
    return rarely(has_options, value, plain_value), rarely(has_options, slope, plain_slope)


@elementwise(
    from_output=lambda y, negative_slope: _leaky_slope(y, negative_slope),
    ambiguous=lambda negative_slope: negative_slope < 0,
)
def leaky_relu(x: Expr, negative_slope: Expr = number(0.01)) -> tuple[Expr, Expr]:
    """Leaky rectifier: x if x > 0, else negative_slope * x.

    Unlike relu's, its units keep learning when they are off. The slope at 0 is `negative_slope`.

    Examples
    --------
    >>> fa.leaky_relu.value_and_grad(np.array([-2.0, 3.0]), 0.1)
    (array([-0.2,  3. ]), array([0.1, 1. ]))
    """
    return where(x > 0, x, _leak(negative_slope, x)), _leaky_slope(x, negative_slope)


@with_learned(learned_slope=lambda x, alpha: at_most(x, 0))
def prelu(x: Expr, alpha: Expr = learned(0.25)) -> tuple[Expr, Expr]:
    """Parametric rectifier: x if x > 0, else alpha * x, for an array alpha (arXiv:1502.01852).

    `alpha` broadcasts against x, and is the slope at 0. `backward` returns `(dx, dalpha)`, with
    `dalpha` summed to alpha's shape.

    Examples
    --------
    >>> x, alpha = np.array([[-1.0, 2.0], [-3.0, -4.0]]), np.array([0.1, 0.5])
    >>> dx, dalpha = fa.prelu.backward(np.ones((2, 2)), x=x, alpha=alpha)
    >>> dalpha
    array([-4., -4.])
    """
    return where(x > 0, x, _leak(alpha, x)), _leaky_slope(x, alpha)


@elementwise()
def relu_squared(x: Expr) -> tuple[Expr, Expr, Expr]:
    """max(x, 0)**2 (arXiv:2109.08668).

    Examples
    --------
    >>> fa.relu_squared.value_and_grad(np.array([-1.0, 3.0]))
    (array([0., 9.]), array([0., 6.]))
    """
    part = at_least(x, 0)
    return part * part, part + part, keep_nan(x, where(x > 0, 2, 0))
