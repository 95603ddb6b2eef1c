"""Activations inside users' compiled functions, and as ufuncs."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastact as fa
from tests.awkward import hard_inputs, layouts
from tests.processes import run
from tests.references import VARIANTS, Setting
from tests.thorough import HEAVY, mostly_float32, usually

numba = pytest.importorskip("numba")

every_activation = pytest.mark.parametrize(
    "name", usually(fa.activations, lambda name: name in (*HEAVY, "prelu", "relu"))
)


@pytest.mark.parametrize(
    "setting", usually(VARIANTS, lambda s: s.name in (*HEAVY, "tanh")), ids=str
)
@pytest.mark.parametrize("fastmath", [False, True])
@mostly_float32
def test_a_plain_loop_vectorises_and_has_the_array_calls_bits(setting, fastmath, dtype, rng):
    f, form = setting.function, setting.parameters.get("approximate")
    if not form:
        both = numba.njit(lambda v: f.value_and_grad(v), fastmath=fastmath)
    else:
        both = numba.njit(lambda v: f.value_and_grad(v, form), fastmath=fastmath)

    @numba.njit
    def loop(x, y, slope):
        for i in range(x.size):
            y[i], slope[i] = both(x[i])

    x = hard_inputs(setting, dtype, rng)
    x = x[abs(x) < 1e30] if fastmath else np.append(x, dtype(np.nan))
    results = np.empty((2, x.size), dtype)
    loop(x, *results)
    assert_array_equal(results, f.value_and_grad(x, **setting.parameters))
    assert re.search(r"store <\d+ x (float|double)>", loop.inspect_llvm(loop.signatures[0]))


def test_parameters_and_types():
    @numba.njit
    def calls(v, slope):
        return (
            fa.relu(v, slope, max_value=None, bias=-3),
            fa.relu(v, max_value=0.5),
            fa.prelu(-v),
            fa.gelu.grad(v, approximate=True, order=1),
            fa.relu_squared.value_and_grad(v, order=3)[2],
        )

    assert calls(1, 0.25) == (-0.5, 0.5, -0.25, fa.gelu.grad(1, "tanh"), 2)
    assert calls(np.float32(1), 0.25)[3] == fa.gelu.grad(np.float32(1), "tanh")
    assert [str(s.return_type.dtype) for s in calls.nopython_signatures] == ["float64", "float32"]


def test_an_activation_may_be_an_argument_and_runs_in_vectorize():
    apply = numba.njit(lambda f, v: f(v) + f.grad(v))
    assert (apply(fa.tanh, 0.0), apply(fa.sigmoid, 0.0)) == (1, 0.75)
    swish = numba.vectorize(lambda v, beta: v * fa.sigmoid(beta * v))
    assert_array_equal(swish(np.arange(5.0), 2.0), np.arange(5) * fa.sigmoid(2 * np.arange(5)))


@pytest.mark.parametrize(
    ("message", "function"),
    [
        ("only real scalars", lambda v: fa.tanh(np.ones(2))),
        ("approximate is.*must be a literal", lambda v: fa.gelu(v, v > 0)),
        ("approximate is 'erf'", lambda v: fa.gelu(v, "erf")),
        ("order is 4", lambda v: fa.tanh.grad(v, order=4)),
        ("unexpected keyword argument 'out'", lambda v: fa.tanh(v, out=v)),
    ],
)
def test_misuse_is_a_typing_error(message, function):
    with pytest.raises(numba.TypingError, match=message):
        numba.njit(function)(1.0)


def test_nothing_needs_registering():
    code = "import numba, fastact as fa; assert numba.njit(lambda v: fa.sigmoid(v))(0.0) == 0.5"
    run(code)


@every_activation
def test_ufuncs_have_the_array_calls_bits_and_never_warn(name, dtype, rng):
    f = fa.activations[name]
    x = np.append(hard_inputs(Setting(name, {}), dtype, rng), dtype(np.nan))
    for ufunc, call in ((f.ufunc, f), (f.grad_ufunc, f.grad)):
        assert isinstance(ufunc, np.ufunc)
        for layout, awkward in layouts(x):
            with np.errstate(all="raise"):
                assert_array_equal(ufunc(awkward), call(x), layout, strict=True)
                assert_array_equal(ufunc(awkward, out=awkward), call(x), layout)


def test_a_ufunc_takes_where_and_dtype():
    out = np.full(3, 7.0)
    fa.relu.ufunc([-1, 2, 3], where=[True, True, False], out=out)
    assert out.tolist() == [0, 2, 7]
    assert fa.tanh.ufunc(np.ones(2), dtype=np.float32).dtype == np.float32
    assert (fa.tanh.ufunc.__name__, fa.tanh.grad_ufunc.__name__) == ("tanh", "tanh_grad")


def test_a_ufunc_writes_nothing_between_strided_elements():
    memory = np.full(2000, -1.0)
    fa.relu.ufunc(memory[::2], out=memory[::2])
    assert memory.tolist() == [0, -1] * 1000
