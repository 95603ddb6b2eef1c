"""Users' formulas, against mpmath's numerical derivatives of the same code."""

from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import fastact as fa
from tests import references
from tests.references import ulps

NUMPY = SimpleNamespace(**{**vars(special), **vars(np), "fa": fa})
MPMATH = SimpleNamespace(
    **{
        name: getattr(mpmath, name)
        for name in ["sqrt", "exp", "expm1", "log", "log1p", "tanh", "erf", "erfc", "sign"]
    },
    where=lambda condition, a, b: a if condition else b,
    clip=lambda x, low, high: min(max(x, low), high),
    maximum=max,
    minimum=min,
    square=lambda x: x * x,
    logaddexp=lambda a, b: mpmath.log(mpmath.exp(a) + mpmath.exp(b)),
    expit=lambda x: references.sigmoid(x)[0],
    fa=SimpleNamespace(silu=lambda x, beta, bias: references.silu(x + bias, beta)[0]),
)

FORMULAS = {
    "mish": lambda m, x, a: x * m.tanh(m.log1p(m.exp(x))),
    "quotient": lambda m, x, a: (x - a) / (2 + m.square(x)) - a / (1 + m.exp(-x)),
    "powers": lambda m, x, a: x**3 - x**-2 + abs(x) ** a + a**x + (1 + x * x) ** 0.5,
    "roots": lambda m, x, a: m.sqrt(a + x * x) * m.log(abs(x)) + m.log1p(x * x),
    "errors": lambda m, x, a: m.erf(a * x) * m.erfc(x) + m.expit(x * x),
    "pieces": lambda m, x, a: m.where((x > 0) & (x <= a), m.expm1(x), m.clip(x, -2, 3) * m.sign(x)),
    "bounds": lambda m, x, a: m.maximum(0, x) ** 2 + m.minimum(x * x, x + a) + (x > 1) * x,
    "logaddexp": lambda m, x, a: m.logaddexp(x * x, -x) + m.logaddexp(a, x),
    "built-in": lambda m, x, a: m.fa.silu(x * x, a, bias=-x),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_three_derivatives_on_both_back_ends(name, rng):
    formula, x = FORMULAS[name], rng.uniform(-4, 4, 40).astype(np.float32)
    f = fa.activation(lambda x, a=1.0: formula(NUMPY, x, a))
    exact = [
        list(mpmath.diffs(lambda v: formula(MPMATH, v, mpmath.mpf(1.75)), v, 3)) for v in x.tolist()
    ]
    for dtype in (np.float32, np.float64):
        results = f.value_and_grad(x.astype(dtype), 1.75, order=3)
        bound = 200 * np.finfo(dtype).eps
        assert_allclose(results, np.array(exact, float).T, rtol=bound, atol=bound)
        with fa.use_backend("cython"):
            assert_array_equal(f.value_and_grad(x.astype(dtype), 1.75, order=3), results)


def test_hundreds_of_functions_in_one_formula_fit_the_cython_back_end(rng):
    def bumps(x, scale=1.0):
        return sum(np.tanh(scale * np.exp(-((x - k / 50) ** 2))) for k in range(-75, 75))

    x, step = rng.normal(size=700), 1e-6
    with fa.use_backend("cython"):
        for scale in (1.0, 0.5):
            y, slope = fa.activation(bumps).value_and_grad(x, scale)
            assert_allclose(y, bumps(x, scale), rtol=1e-13)
            rise = bumps(x + step, scale) - bumps(x - step, scale)
            assert_allclose(slope, rise / (2 * step), atol=1e-6)


@pytest.mark.parametrize("name", ["sqrt", "exp", "expm1", "log", "log1p", "erf", "erfc", "power"])
def test_each_function_is_accurate_at_every_scale_and_has_numpys_limits(name, dtype, rng):
    info = np.finfo(dtype)
    sizes = np.append(2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 1, 150), info.max)
    x = np.concatenate([sizes, rng.uniform(0, 1, 150), rng.uniform(0, 30, 100), [0, 1, inf, nan]])
    x = np.concatenate([x, -x]).astype(dtype)
    numpys, true = getattr(NUMPY, name), getattr(mpmath, name)
    f = fa.activation((lambda x, p=1.0: x**p) if name == "power" else lambda x: numpys(x))
    for extra in ([1.25], [-0.75], [3.0], [0.0]) if name == "power" else ([],):
        got = f(x, *extra)
        with np.errstate(all="ignore"):
            expected = numpys(x.astype(float), *extra).astype(dtype)
        usual = np.isfinite(expected) & np.isfinite(x)
        assert_array_equal(got[~usual], np.where(np.isnan(x), x, expected)[~usual])
        points = np.clip(x, -800, 800) if name.startswith("e") else x
        exact = [true(v, *extra) for v in points[usual].tolist()]
        assert ulps(got[usual], exact).max() <= (5 if name == "erfc" else 3.5)


@pytest.mark.parametrize(
    ("function", "x", "slopes"),
    [
        (lambda x: np.where(x > 0, np.sqrt(x), np.log(-x)), [-1, 4], [-1, 0.25]),
        (lambda x: np.where(x > 0, x, np.expm1(x)), [1e30, inf], [1, 1]),
        (lambda x: np.sqrt(np.maximum(x, 0)), [-1, 0], [0, 0]),
        (lambda x: np.tanh(np.exp(x)), [1000], [0]),
        (lambda x: x * np.tanh(np.log(1 + np.exp(x))), [-1000, 1000, inf], [0, 1, 1]),
        (lambda x: x / (1 + np.exp(-x)), [-1000], [0]),
        (lambda x: np.maximum(1, x) + np.minimum(x, 1), [1], [0]),
        (lambda x: np.clip(x, a_min=-1, a_max=None) + x.clip(max=-1), [-1], [0]),
        (lambda x: abs(x), [0, nan], [0, nan]),
        (lambda x: x**2.5 + x**1.0, [0], [1]),
        (lambda x: 3, [1, nan], [0, nan]),
    ],
)
def test_slopes_at_ties_and_beyond_overflow(function, x, slopes):
    _, first, *higher = fa.activation(function).value_and_grad(x, order=3)
    assert_array_equal(first, slopes)
    assert (np.isnan(higher) == np.isnan(x)).all()


def test_a_built_in_keeps_its_accurate_derivatives():
    f, x = fa.activation(lambda x: 2 * fa.gelu(x, "tanh")), np.linspace(-20, 20, 99)
    assert_array_equal(
        f.value_and_grad(x, order=3), 2 * np.array(fa.gelu.value_and_grad(x, "tanh", order=3))
    )
    nested = fa.activation(lambda x: f(x) + fa.prelu(x) + fa.relu(x, max_value=None))
    assert nested.grad(20.0) == 4


def test_the_author_may_supply_the_slope():
    @fa.activation(grad=lambda x, a: a * fa.sigmoid.grad(x))
    def f(x, a=1.0):
        return a * 0.5 * np.tanh(x / 2)

    assert f.value_and_grad(40.0, 2, order=3)[1:] == tuple(
        2 * d for d in fa.sigmoid.value_and_grad(40.0, order=3)[1:]
    )


def test_updates_in_place_work_as_on_an_array():
    def f(x):
        y, twice = x * 1, x + x
        same = y
        y *= x
        np.add(y, 1, out=y)
        return same + twice

    assert fa.activation(f).value_and_grad(3.0) == (f(np.array([3.0])), 8)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.log(2 + np.exp(x)),
        lambda x: np.log1p(0.5 * np.exp(x)),
        lambda x: np.sqrt(1 + np.exp(x)),
        lambda x: (1 + np.exp(x)) ** -1,
        lambda x: (1 + np.exp(x)) ** 0.25,
    ],
)
def test_a_huge_inner_value_does_not_spoil_the_derivatives(function):
    f, x = fa.activation(function), np.float32([35, 50, 60, 80])
    exact = np.array(f.value_and_grad(x.astype(float), order=3))
    assert (abs(f.value_and_grad(x, order=3) - exact) <= 1e-5 * abs(exact[1])).all()


def test_conditions_combine_as_in_numpy_and_parameters_take_any_name():
    def f(x, less=2, greater=3, exp=True):
        inside = (x > 0) * (x < 2)
        return (
            (less + greater) / (1 + exp) + (inside + (x > -2)) + np.clip(3 * (~inside & exp), 0, 2)
        )

    assert_array_equal(fa.activation(f)(x := np.arange(-3.0, 4)), f(x))
    assert fa.activation(np.tanh).grad(0) == 1


@pytest.mark.parametrize(("dtype", "x"), [(np.float32, 4e22), (np.float64, 2e181)])
def test_a_power_near_overflow_has_finite_derivatives(dtype, x):
    x, p = dtype(x), mpmath.mpf(float(dtype(1.7)))
    results = fa.activation(lambda x: x**1.7).value_and_grad(x, order=2)
    exact = [float(mpmath.ff(p, k) * mpmath.mpf(float(x)) ** (p - k)) for k in range(3)]
    assert_allclose(results, exact, rtol=8 * np.finfo(dtype).eps)


def test_a_parameter_that_comes_out_as_nan_is_not_taken_for_the_default():
    for formula in (
        lambda x, a=-1.0: fa.relu(x, np.sqrt(a)),
        lambda x, a=-1.0: fa.hardsigmoid(x, offset=np.sqrt(a)),
    ):
        assert np.isnan(fa.activation(formula)(-1.0))
