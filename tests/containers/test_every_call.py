"""Each container gives the plain call's numbers, in its own type."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import sparse

import fastact as fa
from tests.awkward import SOME_CALLS
from tests.processes import run

WRAPPERS = {
    "masked": np.ma.array,
    "pandas": pd.DataFrame,
    "xarray": xr.DataArray,
    "dask": lambda a: da.from_array(a, chunks=4),
    "xarray of dask": lambda a: xr.DataArray(a).chunk(4),
    "torch": lambda a: pytest.importorskip("torch").from_numpy(a),
}


@pytest.mark.parametrize("library", WRAPPERS)
@pytest.mark.parametrize("call", SOME_CALLS, ids=str)
def test_every_call_form(call, library, rng):
    x, other = rng.uniform(-1, 1, (2, 6, 9)).astype(np.float32)
    wrap, expected = WRAPPERS[library], call(x, other)
    for second in (wrap(other), other):
        results = call(wrap(x), second)
        assert {type(result) for result in results} == {type(wrap(x))}
        call.check(list(map(np.asarray, results)), expected)
    if "dask" not in library:
        out = (wrap(x.copy()), wrap(other.copy()))
        assert call(*out, out[: call.outputs])[0] is out[0]
        call.check(list(map(np.asarray, out[: call.outputs])), expected)


@pytest.mark.parametrize("library", WRAPPERS)
@pytest.mark.parametrize("axis", [0, -1, None])
def test_calls_with_a_result_or_an_input_for_each_row(library, axis, rng):
    x, wrap = rng.normal(size=(6, 9)), WRAPPERS[library]
    dy = rng.normal(size=x.sum(axis).shape)
    for call in (
        lambda x: fa.logsumexp.value_and_grad(x, axis),
        lambda x: fa.logsumexp.value_and_grad(x, axis, keepdims=True),
        lambda x: [fa.logsumexp.backward(dy, x=x, axis=axis)],
        lambda x: fa.softmax_cross_entropy.value_and_grad(x, (dy > 0) * 5, axis, weight=dy),
        lambda x: [fa.softmax_cross_entropy(x, abs(x), axis)],
        lambda x: fa.prelu.backward(
            x, x=x, alpha=np.ones((9,) if axis else (6, 1) if axis == 0 else ())
        ),
    ):
        for result, expected in zip(call(wrap(x)), call(x), strict=True):
            np.testing.assert_allclose(np.asarray(result), expected, atol=1e-14, strict=True)


class Wrapped:
    def __init__(self, values):
        self.values = values

    def __array_ufunc__(self, ufunc, method, wrapped):
        return Wrapped(ufunc(wrapped.values))


def test_any_other_container_goes_through_the_ufuncs():
    pytest.importorskip("numba")
    x = Wrapped([-2.0])
    assert (fa.prelu(x).values, fa.leaky_relu.grad(x, 0.01).values) == (-0.5, 0.01)
    for call in (
        lambda: fa.elu(x, 2),
        lambda: fa.prelu(x, 2.0),
        lambda: fa.gelu(x, "tanh"),
        lambda: fa.tanh(x, bias=1),
        lambda: fa.tanh.value_and_grad(x),
        lambda: fa.tanh.backward(1, x=x),
        lambda: fa.softmax(x),
    ):
        with pytest.raises(TypeError, match=r"type Wrapped.*default parameters"):
            call()


def test_what_cannot_be_served_is_refused():
    with pytest.raises(TypeError, match="x is of type csr_array"):
        fa.tanh(sparse.csr_array(np.eye(2)))
    with pytest.raises(TypeError, match="mixes Series and DataArray"):
        fa.tanh(pd.Series([1.0]), bias=xr.DataArray([1.0]))
    jax = pytest.importorskip("jax")
    on_the_cpu = jax.numpy.ones(3)  # whose type has a CUDA interface
    assert fa.backend_for(on_the_cpu) != "cuda"
    with pytest.raises(TypeError, match="x is of type ArrayImpl"):
        fa.tanh(on_the_cpu)
    with pytest.raises(TypeError, match=r"x is of type \w*Tracer"):
        jax.jit(lambda x: fa.tanh(x))(1.0)


def test_no_library_is_imported_unless_an_array_came_from_it():
    run("""
import sys, fastact as fa
fa.tanh([1.0]), fa.softmax_cross_entropy([1.0], 0)
assert not {"pandas", "xarray", "dask", "torch", "scipy"} & set(sys.modules)
""", FASTACT_BACKEND="cython")  # fmt: skip
