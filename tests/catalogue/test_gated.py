import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastact as fa
from tests.awkward import hard_inputs
from tests.references import VARIANTS, Setting, ulps
from tests.thorough import HEAVY, usually


@pytest.mark.parametrize(
    "setting",
    usually([*VARIANTS, Setting("silu", {"beta": 1.7})], lambda s: s.name in (*HEAVY, "prelu")),
    ids=str,
)
def test_a_unit_is_its_activation_times_up(setting, rng):
    g, parameters = fa.gated(setting.function), setting.parameters
    gate, up, dy = rng.normal(0, 3, (3, 200)).astype(np.float32)
    y, slope = setting.function.value_and_grad(gate, **parameters)
    assert_array_equal(g(gate, up, **parameters), y * up, strict=True)
    assert_array_equal(g.backward(dy, gate, up, **parameters), [slope * (up * dy), y * dy])


@pytest.mark.parametrize("g", [fa.glu, fa.reglu, fa.geglu, fa.swiglu], ids=repr)
def test_the_named_units_are_within_their_bounds(g, dtype, rng):
    setting = Setting(g.activation.__name__, {})
    gate = hard_inputs(setting, dtype, rng)[::4]
    up, dy = rng.uniform(0.5, 1, (2, gate.size)).astype(dtype)
    y, slope = map(np.array, setting.exact(gate)[:2])
    dgate, dup = g.backward(dy, gate, up)
    assert ulps(g(gate, up), y * up.tolist()).max() <= 4.5
    assert ulps(dup, y * dy.tolist()).max() <= 4.5
    floor = setting.slope_floor(gate)
    assert ulps(dgate, slope * up.tolist() * dy.tolist(), floor).max() <= 7


def test_the_names():
    named = [fa.glu, fa.reglu, fa.geglu, fa.swiglu]
    assert [fa.gated(f) for f in (fa.sigmoid, fa.relu, fa.gelu, fa.silu)] == named
    assert pickle.loads(pickle.dumps(fa.gated(fa.mish))) is fa.gated(fa.mish)
    with pytest.raises(TypeError, match="f is of type ufunc"):
        fa.gated(np.tanh)


def test_the_gradients_may_overwrite_the_packed_array(rng):
    packed, dy = rng.normal(size=(50, 140)), rng.normal(size=(50, 70))
    halves = tuple(np.hsplit(packed, 2))
    expected = np.hstack(fa.swiglu.backward(dy, *halves))
    fa.swiglu.backward(dy, *halves, out=halves)
    assert_array_equal(packed, expected)


def test_no_product_on_the_way_to_dgate_leaves_the_range():
    dy, gate, up = np.float32(
        [[1e-30, 0, 1e30, 1e30], [2, 2, -60, -60], [3.3e38, 3.3e38, 1e-25, 1e30]]
    )
    exact = np.array(Setting("silu", {}).exact(gate)[1]) * up.tolist() * dy.tolist()
    assert ulps(fa.swiglu.backward(dy, gate, up)[0], exact).max() <= 7
