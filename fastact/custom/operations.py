"""What each of NumPy's functions does to jets. A condition is a value of 1 or 0."""

from collections.abc import Callable
from functools import partial
from math import nan
from operator import ge, gt, le, lt
from typing import Any

from fastact.catalogue import exponential, sigmoidal, smooth
from fastact.custom.jets import Jet, chain, jet, negated, plus, product, quotient, select, varies
from fastact.expr import logarithms
from fastact.expr.elementary import keep_nan
from fastact.expr.exponentials import exp_of_any
from fastact.expr.graph import Expr, at_least, at_most, constant, equal, sqrt, where
from fastact.expr.logarithms import at_the_ends
from fastact.expr.normal import ERF_SLOPE, error_functions

MOST_MULTIPLIED = 16  # a larger whole power is better left to a logarithm


def _of(formula: Callable[..., Any]) -> Callable[[Jet], Jet]:
    return lambda a: chain(formula(a[0]), a)


def _built_in(entry: Any) -> Callable[[Jet], Jet]:
    return _of(entry.formula)


_softplus = _of(lambda x: smooth.softplus.formula(x, constant(1.0, x)))  # type: ignore[attr-defined]


def _sign(x: Expr) -> Expr:
    return where(x > 0, 1, where(x < 0, -1, abs(x)))


def _root(x: Expr) -> tuple[Expr, ...]:
    root = sqrt(x)
    slope = 0.5 / abs(root)
    return root, slope, -0.5 * slope / x, 0.75 * slope / x / x


def _expm1(x: Expr) -> tuple[Expr, ...]:
    e = exp_of_any(x)
    return where(x > 40, e.value, e.minus_one), *[e.value] * 3


def _logarithm(x: Expr, value: Expr) -> tuple[Expr, ...]:
    slope = where(x < 0, nan, 1 / abs(x))
    return at_the_ends(x, value), slope, -slope * slope, 2 * slope * slope * slope


_log = _of(lambda x: _logarithm(x, logarithms.log(x)))


def _error_function(which: int, x: Expr) -> tuple[Expr, ...]:
    found = error_functions(x)
    slope, x = found[2] * (-ERF_SLOPE if which else ERF_SLOPE), at_most(at_least(x, -99), 99)
    return found[which], slope, -2 * x * slope, (4 * x * x - 2) * slope


def _whole_power(x: Expr, n: int) -> Expr:
    if n < 2:
        return x if n == 1 else _whole_power(1 / x, -n) if n else constant(1.0, x)
    half = _whole_power(x, n // 2)
    return half * half * x if n % 2 else half * half


def _power(base: Jet, exponent: Jet) -> Jet:
    x, p = base[0], exponent[0]
    if varies(exponent):
        return chain([logarithms.power(x, p)] * 4, product(exponent, _log(base)))
    known = p.detail if p.op == "constant" else nan
    if known == 0.5:
        return chain(_root(x), base)
    if known % 1 == 0 and abs(known) <= MOST_MULTIPLIED:
        n = int(known)
        factors = [n, n * (n - 1), n * (n - 1) * (n - 2)]
        slopes = (c and c * _whole_power(x, n - k) for k, c in enumerate(factors, start=1))
        return chain([_whole_power(x, n), *slopes], base)
    # p - 1 may round, and x**p would magnify that. So lower powers are quotients where they can be.
    found, factor = [logarithms.power(x, p)], constant(1.0, x)
    lower, is_plain = found[0], _is_plain(found[0])
    for k in (1, 2, 3):
        factor, lower = factor * (p - (k - 1)), lower / x
        term = factor * where(is_plain, lower, logarithms.power(x, p - k))
        found.append(where(equal(factor, 0), 0, term))
    return chain(found, base)


def _is_plain(x: Expr) -> Expr:
    """Whether it is a normal number."""
    return where(abs(x) < 2.0**x.format.min_exponent, nan, abs(x)) <= x.format.largest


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
    "sqrt": _of(_root),
    "square": _of(lambda x: (x * x, x + x, 2)),
    "exp": _built_in(exponential.exp),
    "expm1": _of(_expm1),
    "log": _log,
    "log1p": _of(lambda x: _logarithm(1 + x, logarithms.log1p(x))),
    "logaddexp": _logaddexp,
    "tanh": _built_in(sigmoidal.tanh),
    "expit": _built_in(sigmoidal.sigmoid),
    "erf": _of(partial(_error_function, 0)),
    "erfc": _of(partial(_error_function, 1)),
    "softplus": _softplus,
}
