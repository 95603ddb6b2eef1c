from functools import partial

import numpy as np
import pytest
from mpmath import diffs, mpf
from numpy.testing import assert_array_equal

import fastact as fa
from tests.awkward import hard_inputs
from tests.references import REFERENCES, SETTINGS, VARIANTS, Setting, ulps
from tests.thorough import mostly_float32

every_setting = pytest.mark.parametrize("setting", SETTINGS, ids=str)


def assert_within(bound, errors, x):
    assert errors.max() <= bound, f"{errors.max():.2f} ULP at {x[errors.argmax()]!r}"


def dx_of(result):
    return result[0] if isinstance(result, tuple) else result


def test_every_activation_has_a_reference():
    assert fa.activations.keys() == REFERENCES.keys()


@every_setting
def test_value_and_slope_are_within_their_bounds(setting, dtype, rng):
    x = hard_inputs(setting, dtype, rng)
    y, slope = setting.function.value_and_grad(x, **setting.parameters)
    exact = setting.exact(x)
    assert_within(3.5, ulps(y, exact[0]), x)
    assert_within(5, ulps(slope, exact[1], setting.slope_floor(x)), x)


@every_setting
@mostly_float32
def test_higher_derivatives_are_within_their_bound(setting, dtype, rng):
    x = rng.permutation(hard_inputs(setting, dtype, rng))[:250]
    x = np.concatenate([x, np.array([0, 1, -1, np.inf, -np.inf], dtype)])
    results = setting.function.value_and_grad(x, order=3, **setting.parameters)
    # A stretched function has no room for its roots within 1 of x, so the 1 stretches too.
    shifts = {side * step for side in (-1, 1) for step in (1, setting.stretch)}
    here, *around = (setting.exact(x, shift) for shift in (0, *shifts))
    for order in (2, 3):
        largest = abs(np.array([exact[order] for exact in around], float)).max(axis=0)
        assert_within(16, ulps(results[order], here[order], largest), x)


@pytest.mark.parametrize("setting", VARIANTS, ids=str)
def test_the_references_derivatives_are_those_of_their_values(setting):
    exact = partial(setting.reference.exact, **setting.parameters)
    for x in map(mpf, (-4.1, -0.7, 0.3, 2.2)):
        numerical = list(diffs(lambda v: mpf(exact(v)[0]), x, 3))
        assert numerical == pytest.approx([*map(mpf, exact(x)), 0, 0, 0][:4], abs=1e-30)


@every_setting
@mostly_float32
def test_every_call_form_gives_the_same_bits(setting, dtype, rng):
    f, parameters = setting.function, setting.parameters
    x = hard_inputs(setting, dtype, rng)
    bias, dy = rng.uniform(-1, 1, (2, x.size)).astype(dtype)
    y, slope = f.value_and_grad(x + bias, **parameters)
    assert f(x, bias=bias, **parameters).tobytes() == y.tobytes()
    assert f.grad(x, bias=bias, **parameters).tobytes() == slope.tobytes()
    assert dx_of(f.backward(dy, x=x, bias=bias, **parameters)).tobytes() == (dy * slope).tobytes()
    all_orders = f.value_and_grad(x + bias, order=3, **parameters)
    assert np.array(all_orders[:2]).tobytes() == np.array([y, slope]).tobytes()


@every_setting
@mostly_float32
def test_a_result_does_not_depend_on_its_place_or_its_neighbours(setting, dtype, rng):
    x = hard_inputs(setting, dtype, rng)
    together = np.array(setting.function.value_and_grad(x, **setting.parameters))
    alone = np.array([setting.function.value_and_grad(v, **setting.parameters) for v in x])
    assert together.T.tobytes() == alone.tobytes()


@every_setting
@mostly_float32
def test_nan_gives_nan(setting, dtype):
    f, parameters = setting.function, setting.parameters
    x = np.full(67, np.nan, dtype)
    assert np.isnan(f.value_and_grad(x, order=3, **parameters)).all()
    if setting.has_slope_from_output:
        assert np.isnan(f.backward(1, y=x, **parameters)).all()


@every_setting
def test_backward_from_the_output_is_accurate_or_refused(setting, dtype, rng):
    f, parameters = setting.function, setting.parameters
    y = f(hard_inputs(setting, dtype, rng), **parameters)
    if not setting.has_slope_from_output:
        with pytest.raises(ValueError, match="x="):
            f.backward(1, y=y, **parameters)
        return
    slope = f.backward(1, y=y, **parameters)
    assert_within(5, ulps(slope, setting.exact_from_output(y)), y)


@pytest.mark.parametrize("setting", [s for s in SETTINGS if s.has_slope_from_output], ids=str)
def test_backward_from_the_output_agrees_with_backward_from_the_input(setting, rng):
    f, parameters = setting.function, setting.parameters
    x, dy = rng.uniform(-7, 7, (2, 300))
    from_y = f.backward(dy, y=f(x, **parameters), **parameters)
    np.testing.assert_allclose(from_y, f.backward(dy, x=x, **parameters), rtol=1e-9, atol=1e-14)


def test_kinks_take_the_documented_slope():
    assert fa.relu.grad(0.0) == 0
    assert fa.relu.grad(6.0, max_value=6) == 0
    assert fa.leaky_relu.grad(0.0, 0.2) == 0.2
    assert fa.elu.grad(0.0, 0.7) == 0.7


def test_relu_is_never_negative_zero():
    assert not np.signbit(fa.relu([-3.0, -np.inf])).any()


def test_sigmoid_and_its_slope_underflow_to_positive_zero(dtype):
    assert not np.signbit(fa.sigmoid.value_and_grad(dtype([-np.inf, -800, -110, 800]))).any()


def test_selu_overflows_where_its_true_value_does():
    x = np.float32(3.2386221e38) * np.float32([1 - 2**-23, 1, 1 + 2**-23])
    with np.errstate(over="ignore"):
        assert_array_equal(fa.selu(x), np.array(Setting("selu", {}).exact(x)[0], np.float32))


def test_the_hardest_known_slopes_of_gelus_tanh_form():
    x = np.array([-6.352911112001383, -6.353493539615458])
    exact = Setting("gelu", {"approximate": "tanh"}).exact(x)[1]
    assert_within(5, ulps(fa.gelu.grad(x, "tanh"), exact), x)


def test_the_hardest_known_value_of_squareplus():
    setting, x = Setting("squareplus", {"b": 1.0036218}), np.float32([-0.005965242])
    assert_within(3.5, ulps(fa.squareplus(x, **setting.parameters), setting.exact(x)[0]), x)


def test_extreme_thresholds():
    assert fa.relu(1e300, 1e308, None, 1e300) == 0
    assert fa.step([1e308, np.inf], np.inf, 0.5).tolist() == [0, 0.5]
    with pytest.raises(ValueError, match="x="):
        fa.relu.backward(1, y=np.float32(0), negative_slope=0.5, max_value=1e-50)


def test_an_infinite_cap_is_no_cap():
    assert fa.relu.value_and_grad(np.inf, max_value=np.inf) == (np.inf, 1)
    assert fa.relu.value_and_grad(np.float32(np.inf), max_value=1e300) == (np.inf, 1)


def test_gelu_takes_booleans_for_its_forms():
    assert_array_equal(fa.gelu([1.0], True), fa.gelu([1.0], "tanh"))
    assert_array_equal(fa.gelu([1.0], np.False_), fa.gelu([1.0]))


def test_the_error_measure_notices_an_error():
    got = np.float32([1 + 2**-21, np.nan, np.inf, 0])
    assert ulps(got, [1, 1, 2**127, 2**-147]).tolist() == [4, np.inf, 2**23, 4]


@pytest.mark.parametrize("f", [fa.tanh, fa.tanhshrink, fa.softsign], ids=lambda f: f.__name__)
def test_an_odd_function_has_the_sign_of_x_at_zero_too(f, dtype):
    x = np.array([0, np.finfo(dtype).smallest_subnormal, 1e-20, 0.3, 50, np.inf], dtype)
    assert not np.signbit(f(x)).any()
    assert f(-x).tobytes() == (-f(x)).tobytes()


@pytest.mark.parametrize(
    ("f", "name"),
    [(f, n.name) for f in fa.activations.values() for n in f._definition.numbers if n.allows(0)],
    ids=str,
)
def test_a_parameter_of_negative_zero_acts_as_zero(f, name, dtype):
    x = np.array([-np.inf, -3, -1e-9, 0, 0.5, 7, np.inf], dtype)
    found, expected = (f.value_and_grad(x, order=3, **{name: zero}) for zero in (-0.0, 0.0))
    assert_array_equal(found, expected)
