"""On Intel's CPUs, products beside tiny numbers are made another way, with the same bits."""

import mpmath
import numpy as np
import pytest

import fastact as fa
from fastact.backends.cpu.executor import Executor
from fastact.backends.numba import compiler, widening
from fastact.expr.form import Form
from fastact.expr.graph import fma, often_tiny

COUNT = 2000


def products(a, b, c):
    a = often_tiny(a)
    return a * b, fma(a, b, c)


def nearest_float32(value):
    ulp = mpmath.ldexp(1, max(mpmath.frexp(value)[1] - 24, -149))
    return float(mpmath.nint(value / ulp) * ulp)


def any_sizes(rng):
    sizes = [(-155, -100), (-30, 30), (-155, -90)]
    return [rng.normal(size=COUNT) * 2.0 ** rng.integers(*size, COUNT) for size in sizes]


def beside_a_tie(rng):
    """a * b is within 2**-30 of half an ULP of c, so float64 would round the sum to the tie."""
    nudge = rng.integers(1, 200, COUNT) * 2.0**-23
    a, b = (1 + nudge) * 2.0**-120, (1 - nudge) * rng.choice([-1, 1], COUNT)
    return [a, b, rng.uniform(1, 2, COUNT) * rng.choice([-1, 1], COUNT) * 2.0**-96]


@pytest.fixture(autouse=True)
def _as_on_intel(monkeypatch):
    monkeypatch.setattr(compiler, "is_intel", lambda features: True)
    with fa.use_backend("numba"):
        yield


def compiled_afresh(form):
    executor = Executor(form, None, None)
    return lambda *operands, numbers=(): executor.run(operands, numbers, None, None)


@pytest.fixture
def run():
    return compiled_afresh(Form(products, ("a", "b", "c"), outputs=2))


@pytest.mark.parametrize("operands", [any_sizes, beside_a_tie])
def test_products_of_tiny_numbers_are_rounded_once(operands, run, rng):
    a, b, c = (each.astype(np.float32) for each in operands(rng))
    a = np.abs(a)
    with mpmath.workprec(400):
        x, y, z = np.vectorize(mpmath.mpf)(np.float64([a, b, c]))
        expected = np.vectorize(nearest_float32)([x * y, x * y + z])
    np.testing.assert_array_equal(run(a, b, c), expected)


def test_their_neighbours_keep_their_results(run):
    special = np.float32([0, -0.0, 1, -1.5, 3e38, -3e38, np.inf, -np.inf, np.nan])
    a, b, c = (each.ravel() for each in np.meshgrid(special, special, special))
    beside_tiny = [np.c_[x, np.full_like(x, 1e-40)].ravel() for x in (a, b, c)]
    for mixed, alone in zip(run(*beside_tiny), run(a, b, c), strict=True):
        np.testing.assert_array_equal(mixed[::2], alone)
        assert (np.signbit(mixed[::2]) == np.signbit(alone))[alone == 0].all()


@pytest.mark.parametrize(("f", "numbers"), [(fa.exp, ()), (fa.sigmoid, ()), (fa.silu, (1.0,))])
def test_only_tiny_slopes_go_the_other_way(f, numbers, monkeypatch):
    monkeypatch.setitem(widening.PRODUCTS, "mul", lambda a, b: 0 * a + 7)
    backward, dy = compiled_afresh(f._forms(()).backward), np.ones(100, np.float32)
    for x, is_tiny in ((-1, False), (-100, True), (-np.inf, False)):
        assert ((backward(x * dy, None, dy, numbers=numbers) == 7) == is_tiny).all()
