"""Straight lines that are cut off at both ends, or in the middle. At a corner the slope is 0."""

from fractions import Fraction
from functools import partial
from math import inf, nan

from fastact.catalogue.definition import elementwise, number
from fastact.expr.elementary import is_nonzero, keep_nan, sum_error
from fastact.expr.graph import Expr, Value, clamp, equal, fma, rarely, where


def _between(x: Expr, low: Value, high: Value, slope: Value = 1) -> Expr:
    return where(x <= low, 0, where(x >= high, 0, keep_nan(x, slope)))


@elementwise()
def relu6(x: Expr) -> tuple[Expr, Expr]:
    """min(max(x, 0), 6), the rectifier of networks that will be quantised.

    Examples
    --------
    >>> fa.relu6.value_and_grad(np.array([2.0, 6.0]))
    (array([2., 6.]), array([1., 0.]))
    """
    return clamp(x, 0, 6), _between(x, 0, 6)


def _check_order(min_val: float, max_val: float) -> None:
    if min_val > max_val:
        raise ValueError(f"min_val is {min_val}, but must be at most max_val, which is {max_val}")


@elementwise(check=_check_order)
def hardtanh(
    x: Expr, min_val: Expr = number(-1.0, infinite=True), max_val: Expr = number(1.0, infinite=True)
) -> tuple[Expr, Expr]:
    """x, clipped to [min_val, max_val].

    Examples
    --------
    >>> fa.hardtanh.value_and_grad(np.array([-1.0, 0.5, 3.0]))
    (array([-1. ,  0.5,  1. ]), array([0., 1., 0.]))
    """
    # Not even an infinite x reaches a bound that is not there.
    low, high = where(min_val > -inf, min_val, nan), where(max_val < inf, max_val, nan)
    return clamp(x, min_val, max_val), _between(x, low, high)


@elementwise()
def hardsigmoid(
    x: Expr, slope: Expr = number(1 / 6), offset: Expr = number(0.5)
) -> tuple[Expr, ...]:
    """slope * x + offset, clipped to [0, 1]. ONNX and Keras 2 have a slope of 0.2.

    Examples
    --------
    >>> fa.hardsigmoid(np.array([-3.0, 0.0, 3.0]))
    array([0. , 0.5, 1. ])
    """
    limit = where(equal(slope, 0), 0, inf)  # or 0 * inf would be NaN
    finite = clamp(x, -limit, limit)
    value, lost = fma(finite, slope, offset), sum_error(offset, -1, offset - 1)
    inside = where(fma(finite, slope, offset - 1) >= -lost, 0, keep_nan(x, slope))
    general = clamp(value, 0, 1), where(value <= 0, 0, inside)
    # 1/6 is rounded, so the default line is measured from its corners.
    usual = clamp((x + 3) * slope, 0, 1), where(abs(x) >= 3, 0, keep_nan(x, slope))
    has_options = is_nonzero(abs(slope - Fraction(1, 6)) + abs(offset - 0.5))
    return tuple(map(partial(rarely, has_options), general, usual))


@elementwise()
def sparse_sigmoid(x: Expr) -> tuple[Expr, Expr]:
    """(x + 1) / 2, clipped to [0, 1].

    Examples
    --------
    >>> fa.sparse_sigmoid.value_and_grad(np.array([0.5, 1.0]))
    (array([0.75, 1.  ]), array([0.5, 0. ]))
    """
    return clamp(fma(x, 0.5, 0.5), 0, 1), where(abs(x) >= 1, 0, keep_nan(x, 0.5))


@elementwise()
def hardshrink(x: Expr, lambd: Expr = number(0.5)) -> tuple[Expr, Expr]:
    """x where |x| > lambd, and otherwise 0.

    Examples
    --------
    >>> fa.hardshrink(np.array([-2.0, 0.5]))
    array([-2.,  0.])
    """
    is_small = abs(x) <= lambd
    return where(is_small, 0, x), where(is_small, 0, keep_nan(x, 1))


@elementwise()
def softshrink(x: Expr, lambd: Expr = number(0.5, lowest=0)) -> tuple[Expr, Expr]:
    """x, moved towards 0 by up to lambd: the proximal step of an L1 penalty.

    Examples
    --------
    >>> fa.softshrink(np.array([-2.0, 0.25]))
    array([-1.5,  0. ])
    """
    return x - clamp(x, -lambd, lambd), where(abs(x) <= lambd, 0, keep_nan(x, 1))
