from math import inf, sqrt

import mpmath
import numpy as np
import pytest

import fastact as fa
from tests.references import REFERENCES

HARD = "step relu relu6 hardtanh hardsigmoid hardswish hardshrink softshrink sparse_sigmoid"
HOLDERS = {
    "can_die": f"{HARD} relu_squared sparse_plus",
    "zero_centered": "linear tanh softsign hardtanh hardshrink softshrink tanhshrink selu",
}
EXCEPTIONS = {"monotonic": "gelu silu mish hardswish", "smooth": f"{HARD} leaky_relu prelu selu"}


@pytest.mark.parametrize("name", fa.activations)
def test_each_built_in(name):
    found, exact = fa.activations[name].properties, REFERENCES[name].exact
    for key, names in (HOLDERS | EXCEPTIONS).items():
        assert getattr(found, key) is ((name in names.split()) == (key in HOLDERS)), key
    assert found.saturates == tuple(abs(exact(mpmath.mpf(x))[0]) < 10 for x in (-1e9, 1e9))
    pieces = [-12, -3, -1, -0.5, 0, 0.5, 1, 3, 6, 14]
    square = mpmath.fp.quad(
        lambda x: float(exact(mpmath.mpf(x))[0]) ** 2 * mpmath.fp.npdf(x), pieces
    )
    assert found.gain == pytest.approx(square**-0.5, rel=1e-6)


@pytest.mark.parametrize(
    ("f", "bounds", "max_slope"),
    [
        (fa.sigmoid, (0, 1), 0.25),
        (fa.softsign, (-1, 1), 1),
        (fa.step, (0, 1), 0),
        (fa.linear, (-inf, inf), 1),
        (fa.squareplus, (0, inf), 1),
        (fa.log_sigmoid, (-inf, 0), 1),
        (fa.exp, (0, inf), inf),
        (fa.relu_squared, (0, inf), inf),
        (fa.hardswish, (-0.375, inf), 1.5),
        (fa.activation(lambda x: x / (1 + x * x)), (-0.5, 0.5), 1),
        (fa.activation(lambda x: np.log1p(abs(x))), (0, inf), 1),
        (fa.activation(lambda x: np.exp(-x * x)), (0, 1), pytest.approx(sqrt(2 / np.e))),
    ],
)
def test_ranges_and_slopes(f, bounds, max_slope):
    assert (f.properties.range, f.properties.max_slope) == (bounds, max_slope)


def test_a_users_activation():
    found = fa.activation(lambda x: np.clip(-x, -50, 0.3)).properties
    assert found[:7] == ((-50, 0.3), True, False, False, (True, True), True, 1)


@pytest.mark.parametrize(
    ("like", "spelling"),
    [
        (fa.squareplus, lambda x: (x + np.sqrt(x * x + 4)) / 2),
        (fa.sigmoid, lambda x: np.exp(x) / (1 + np.exp(1 * x))),
        (fa.tanh, lambda x: (np.exp(x) - np.exp(-x)) / (np.exp(x) + np.exp(-x))),
        (fa.mish, lambda x: x * np.tanh(np.log1p(np.exp(x)))),
    ],
)
def test_overflow_and_cancellation_far_out_are_no_property(like, spelling):
    assert fa.activation(spelling).properties == like.properties
