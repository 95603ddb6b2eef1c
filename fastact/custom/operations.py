"""What each of NumPy's functions does to jets. A condition is a value of 1 or 0."""

from collections.abc import Callable
from functools import partial
from math import inf, nan, perm
from operator import ge, gt, le, lt
from typing import Any

from fastact.catalogue import exponential, sigmoidal, smooth
from fastact.custom.jets import (
    Jet,
    chain,
    jet,
    negated,
    plus,
    product,
    quotient,
    select,
    times,
    varies,
)
from fastact.expr import logarithms
from fastact.expr.elementary import is_normal, keep_nan
from fastact.expr.exponentials import exp_of_any
from fastact.expr.graph import (
    Expr,
    at_least,
    at_most,
    clamp,
    constant,
    equal,
    seam,
    seams_by_order,
    sqrt,
    where,
)
from fastact.expr.logarithms import at_the_ends
from fastact.expr.normal import ERF_SLOPE, error_functions

MOST_MULTIPLIED = 16  # a larger whole power is better left to a logarithm


def _of(formula: Callable[..., Any]) -> Callable[[Jet], Jet]:
    return lambda a: chain(formula(a[0]), a)


PREBUILT: list[tuple[Callable[..., Any], int]] = []
"""The long formulas, with how many arguments each takes. The Cython back end has loops for them."""


def in_seams(formula: Callable[..., Any], *args: Expr) -> tuple[Expr, ...]:
    """Its results, cut off from the rest of the graph, so that a loop that was built can serve."""
    return seams_by_order(*formula(*(x if x.op in ("input", "seam") else seam(x)[0] for x in args)))


def _prebuilt(formula: Callable[..., Any], arguments: int = 1) -> Callable[..., tuple[Expr, ...]]:
    PREBUILT.append((formula, arguments))
    return partial(in_seams, formula)


def _built_in(entry: Any, *parameters: float) -> Callable[[Jet], Jet]:
    return _of(_prebuilt(lambda x: entry.formula(x, *(constant(p, x) for p in parameters))))


_softplus = _built_in(smooth.softplus, 1.0)
_log_of = _prebuilt(lambda x: [logarithms.log(x)])
_log1p_of = _prebuilt(lambda x: [logarithms.log1p(x)])
_power_of = _prebuilt(lambda x, p: [logarithms.power(x, p)], arguments=2)


def _sign(x: Expr) -> Expr:
    return where(x > 0, 1, where(x < 0, -1, abs(x)))


def _relative(a: Jet) -> Jet:
    """Each derivative over the value. Powers of a huge value's inverse would underflow."""
    return jet(a[0], *(times(term, 1 / a[0]) for term in a[1:]))


def _powered(base: Jet, value: Expr, p: Expr | float, lower: Callable[[int], Expr]) -> Jet:
    """base**p, from its value. `lower` gives base**(p - k), for where that is not normal."""
    factors = [p, p * (p - 1), p * (p - 1) * (p - 2)]
    usual = chain([value, *(times(factor, value) for factor in factors)], _relative(base))
    slopes = (times(factor, lower(k)) for k, factor in enumerate(factors, start=1))
    unusual, derivatives = chain([value, *slopes], base), []
    witness = where(is_normal(base[0]), value, 0)
    for order, factor in enumerate(factors, start=1):
        witness = where(abs(factor * value) < inf, witness, 0)  # it can overflow on the way
        derivatives.append(select(is_normal(witness), usual, unusual)[order])
    return jet(value, *derivatives)


def _root(a: Jet) -> Jet:
    root, x = sqrt(a[0]), abs(a[0])
    higher = _powered(a, root, 0.5, lambda k: 1 / abs(root) / _whole_power(x, k - 1))[2:]
    return jet(root, times(0.5 / abs(root), a[1]), *higher)


def _expm1(x: Expr) -> tuple[Expr, ...]:
    e = exp_of_any(x)
    return where(x > 40, e.value, e.minus_one), *[e.value] * 3


def _logarithm(a: Jet, value: Expr) -> Jet:
    size = where(a[0] < 0, nan, abs(a[0]))
    return chain([at_the_ends(a[0], value), 1, -1, 2], _relative(jet(size, *a[1:])))


def _log(a: Jet) -> Jet:
    return _logarithm(a, _log_of(a[0])[0])


def _error_function(which: int, x: Expr) -> tuple[Expr, ...]:
    found = error_functions(x)
    slope, x = found[2] * (-ERF_SLOPE if which else ERF_SLOPE), clamp(x, -99, 99)
    return found[which], slope, -2 * x * slope, (4 * x * x - 2) * slope


def _whole_power(x: Expr, n: int) -> Expr:
    if n < 2:
        return x if n == 1 else _whole_power(1 / x, -n) if n else constant(1.0, x)
    half = _whole_power(x, n // 2)
    return half * half * x if n % 2 else half * half


def _power(base: Jet, exponent: Jet) -> Jet:
    x, p = base[0], exponent[0]
    if varies(exponent):
        return chain(_power_of(x, p) * 4, product(exponent, _log(base)))
    known = p.detail if p.op == "constant" else nan
    if known == 0.5:
        return _root(base)
    if known % 1 or not abs(known) <= MOST_MULTIPLIED:
        return _powered(base, _power_of(x, p)[0], p, lambda k: _power_of(x, p - k)[0])
    n = int(known)
    if n < 0:
        return _powered(base, _whole_power(x, n), n, lambda k: _whole_power(x, n - k))
    slopes = (perm(n, k) * _whole_power(x, n - k) for k in range(1, min(n, 3) + 1))
    return chain([_whole_power(x, n), *slopes], base)


def _bounded(beyond: Callable[..., Expr], limit: Callable[..., Expr], a: Jet, b: Jet) -> Jet:
    """At a tie the bound has the slope. That is b, unless b alone varies."""
    a, b = (b, a) if varies(b) and not varies(a) else (a, b)
    return jet(keep_nan(b[0], limit(a[0], b[0])), *select(beyond(a[0], b[0]), a, b)[1:])


_maximum, _minimum = partial(_bounded, gt, at_least), partial(_bounded, lt, at_most)


def _logaddexp(a: Jet, b: Jet) -> Jet:
    larger, smaller = select(a[0] > b[0], a, b), select(a[0] > b[0], b, a)
    gap = plus(smaller, negated(larger))
    return plus(larger, _softplus(jet(where(equal(a[0], b[0]), 0, gap[0]), *gap[1:])))


def _comparison(compare: Callable[..., Expr], if_so: int = 1) -> Callable[[Jet, Jet], Jet]:
    return lambda a, b: jet(where(compare(a[0], b[0]), if_so, 1 - if_so))


def _is_false(a: Jet) -> Expr:
    return equal(a[0], 0)


COMPARISONS: dict[str, Callable[..., Jet]] = {
    "less": _comparison(lt),
    "less_equal": _comparison(le),
    "greater": _comparison(gt),
    "greater_equal": _comparison(ge),
    "equal": _comparison(equal),
    "not_equal": _comparison(equal, 0),
    "logical_not": lambda a: jet(where(_is_false(a), 1, 0)),
    "logical_and": lambda a, b: jet(where(_is_false(a), 0, where(_is_false(b), 0, 1))),
    "logical_or": lambda a, b: jet(where(_is_false(a), where(_is_false(b), 0, 1), 1)),
}

OPERATIONS: dict[str, Callable[..., Jet]] = COMPARISONS | {
    "add": plus,
    "subtract": lambda a, b: plus(a, negated(b)),
    "multiply": product,
    "divide": quotient,
    "power": _power,
    "negative": negated,
    "positive": lambda a: a,
    "where": lambda condition, a, b: select(_is_false(condition), b, a),
    "maximum": _maximum,
    "minimum": _minimum,
    "absolute": _of(lambda x: (abs(x), _sign(x))),
    "sign": _of(lambda x: (_sign(x),)),
    "sqrt": _root,
    "square": _of(lambda x: (x * x, x + x, 2)),
    "exp": _built_in(exponential.exp),
    "expm1": _of(_prebuilt(_expm1)),
    "log": _log,
    "log1p": lambda a: _logarithm(jet(1 + a[0], *a[1:]), _log1p_of(a[0])[0]),
    "logaddexp": _logaddexp,
    "tanh": _built_in(sigmoidal.tanh),
    "expit": _built_in(sigmoidal.sigmoid),
    "erf": _of(_prebuilt(partial(_error_function, 0))),
    "erfc": _of(_prebuilt(partial(_error_function, 1))),
    "softplus": _softplus,
}
