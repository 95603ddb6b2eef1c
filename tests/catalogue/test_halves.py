import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastact as fa
from tests.awkward import SOME_CALLS, layouts
from tests.processes import run
from tests.references import SETTINGS
from tests.rounding import HALVES, assert_rounded, check_every_half
from tests.thorough import usually

pytestmark = pytest.mark.parametrize("half", HALVES)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_every_input_is_within_one_ulp(setting, half):
    check_every_half(setting, half, lambda f, x, **options: f(x, **options))


def test_conversions_are_exact_one_way_and_to_nearest_the_other(half, rng):
    every = np.arange(1 << 16, dtype=np.uint16).view(half)
    anything = rng.integers(0, 1 << 32, 1 << 18, np.uint32)
    ties = (anything >> 12 << 12) + rng.integers(-1, 2, anything.size).astype(np.uint32)
    with np.errstate(all="ignore"):
        for wide in (np.float32, np.float64):
            assert_array_equal(fa.linear(wide(0), bias=every), every.astype(wide), strict=True)
        singles = np.concatenate([anything, ties]).view(np.float32)
        narrowed = fa.linear(np.zeros((), half), bias=singles)
        assert_array_equal(narrowed.astype(float), singles.astype(half).astype(float))


@pytest.mark.parametrize(
    "call",
    usually(SOME_CALLS, lambda c: "axis" not in c.name or c.name.startswith("softmax-")),
    ids=str,
)
def test_any_layout_and_in_place(call, half, rng):
    for shape in [(), (3, 0), (700, 3), (67, 100), (2, 4500)]:
        x, other = (np.array(rng.uniform(-1, 1, shape)).astype(half) for _ in range(2))
        exact = call(x.astype(float), other.astype(float))
        for (name, a), (_, b) in zip(layouts(x), layouts(other), strict=True):
            if "endian" in name and half is not np.float16:
                continue
            for results in (call(a, other.astype(float)), call(a, b, (a, b)[: call.outputs])):
                for got, true in zip(results, exact, strict=True):
                    assert_rounded(np.asarray(got, half), true, at_least=0.01)
                    assert got.dtype.type is half


def test_only_bfloat16_needs_ml_dtypes(half):
    code = f"""
import sys, numpy as np, fastact as fa
assert fa.sigmoid(np.float16(0)) == 0.5 and "ml_dtypes" not in sys.modules
import ml_dtypes
assert fa.sigmoid(np.zeros(1, {half.__name__!r})).dtype == {half.__name__!r}
"""
    run(code)


def test_any_nan_in_a_wider_operand_stays_nan(half):
    payloads = np.uint32([0x7FFF_FFFF, 0xFFFF_FFFF, 0x7F80_0001, 0x7FC0_8000]).repeat(20)
    x, nans = np.full(payloads.size, -1, half), payloads.view(np.float32)
    for result in (fa.linear(x, bias=nans), *fa.prelu.value_and_grad(x, nans)):
        assert result.dtype == half
        assert np.isnan(result).all()


def test_any_nan_constant_stays_nan(half):
    long_nan = np.uint64(2**63 - 1).view(np.float64)
    f = fa.activation(lambda x: np.where(x > 0, x, long_nan))
    assert np.isnan(f(np.full(2, -1, half))).all()


def test_what_a_function_only_picks_is_still_rounded_to_nearest(half):
    x, between = np.linspace(-3, 3, 99).astype(half), 1.00778  # just under a number of each type
    for f in (
        fa.activation(lambda x: np.minimum(x, between)),
        lambda x: fa.relu(x, max_value=between),
        lambda x: fa.relu(x, bias=between),
    ):
        assert f(x).tobytes() == f(x.astype(np.float32)).astype(half).tobytes()
