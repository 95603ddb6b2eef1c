import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import fastact as fa
from tests.backends.test_memory import peak_bytes


def test_the_figures(rng):
    z = rng.normal(0, 5, (30, 8, 20))
    z[:, :2] = -abs(z[:, :2])
    for f, dead, tiny in ((fa.relu, 0.25, 0), (fa.sigmoid, 0, 0.0025), (fa.leaky_relu, 0, 0)):
        y, slope = f.value_and_grad(z)
        expected = dead, (slope < tiny).mean(), y.mean(), y.std(), (slope**2).mean() ** 0.5
        assert fa.diagnose(f, z, axis=1)[:5] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("f", "mean", "std", "advice"),
    [
        (fa.relu, 0, 1, "healthy"),
        (fa.tanh, 0, 1, "healthy"),
        (fa.gelu, 0, 1, "healthy"),
        (fa.relu, -9, 1, "leaky_relu, a slightly positive bias or a lower learning rate"),
        (fa.tanh, 0, 10, "smaller initial weights"),
        (fa.tanh, 0, 1e6, "smaller initial weights"),
        (fa.hardtanh, 0, 50, "smaller initial weights"),
        (fa.sigmoid, 0, 1, "tanh, elu or selu"),
        (fa.relu, np.nan, 1, "NaN"),
    ],
)
def test_the_advice_follows_from_them(f, mean, std, advice, rng):
    found = fa.diagnose(f, rng.normal(mean, std, (200, 50)).astype(np.float32))
    assert advice in found.advice
    assert found.advice.count(".") == 1


def test_any_array(rng):
    z = rng.integers(-9, 3, (70_000, 4)).astype(float) - [0, 0, 0, 5]
    gappy = np.ma.masked_invalid(np.insert(z, 0, np.nan, axis=0))
    expected = pytest.approx(fa.diagnose(fa.relu, z)[:5], rel=2e-3)
    frame = pd.DataFrame(gappy.data).astype("Float64")
    for given in (z.astype("e"), gappy, frame, da.from_array(z, 9999)):
        assert fa.diagnose(fa.relu, given)[:5] == expected
    assert fa.diagnose(fa.relu, xr.DataArray(z.T, dims=("unit", "n")), "unit")[:5] == expected
    assert fa.diagnose(fa.relu, xr.DataArray(z, dims=("n", "unit")), ("unit",))[:5] == expected
    assert fa.diagnose(fa.relu, frame, "columns")[:5] == expected
    named_like_methods = pd.DataFrame(z, columns=["compute", "is_cuda", "copy_to_host", "get"])
    assert fa.diagnose(fa.relu, named_like_methods)[:5] == expected
    with fa.use_backend("cython"):
        for given in (z, gappy, gappy.astype("f")):
            assert fa.diagnose(fa.relu, given)[:5] == expected


def test_it_needs_no_temporary_array():
    z = np.ones((2000, 500))
    assert peak_bytes(lambda: fa.diagnose(fa.relu, z)) < z.nbytes / 50


def test_bad_input():
    with pytest.raises(ValueError, match="at least one"):
        fa.diagnose(fa.relu, np.ones((0, 3)))
    with pytest.raises(TypeError, match="f is of type str"):
        fa.diagnose("relu", [1.0])
