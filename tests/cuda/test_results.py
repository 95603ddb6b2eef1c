"""Results through the public calls. Each test runs emulated, and with `-m gpu` on hardware."""

from functools import partial

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy import inf, nan
from numpy.testing import assert_array_equal

import fastact as fa
from tests import faults
from tests.awkward import OVERLAPS, SHAPES, SOME_CALLS, broadcast_shapes, hard_inputs, layouts
from tests.references import SETTINGS
from tests.rounding import HALVES, assert_rounded, check_every_half
from tests.thorough import mostly_float32, usually

pytestmark = pytest.mark.cuda

ALL_TYPES = [np.float32, np.float64, *HALVES]
FEW_CALLS = [c for c in SOME_CALLS if c.name.startswith(("elu.both", "softmax.backward_y"))]


def assert_same_bits(got, expected):
    assert_array_equal(got, expected, strict=True)
    assert_array_equal(*(np.signbit(a) & ~np.isnan(a) for a in (got, expected)))


def samples(shape, dtype, rng):
    return [np.array(rng.uniform(-1, 1, shape)).astype(dtype) for _ in range(2)]


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@mostly_float32
def test_every_order_has_the_cpus_bits(device, setting, dtype, rng):
    anything = np.frombuffer(rng.bytes(8000), dtype)
    x = np.concatenate([hard_inputs(setting, dtype, rng), anything])
    x = x[: x.size // 4 * 4]
    results = setting.function.value_and_grad(device.put(x), order=3, **setting.parameters)
    expected = setting.function.value_and_grad(x, order=3, **setting.parameters)
    for result, on_cpu in zip(results, expected, strict=True):
        assert_same_bits(device.get(result), on_cpu)


@pytest.mark.parametrize("half", usually(HALVES, lambda t: t is bfloat16))
@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_every_half_precision_input_is_within_one_ulp(device, setting, half):
    check_every_half(setting, half, device.run)


@pytest.mark.parametrize("dtype", usually(ALL_TYPES, lambda t: t is np.float32))
def test_the_faults_of_other_libraries(device, dtype):
    for report in faults.ELEMENTWISE:
        faults.check_elementwise(report, dtype, device.run)
    for report in faults.ROWS:
        faults.check_rows(report, dtype, device.run)


@pytest.mark.parametrize("dtype", usually(ALL_TYPES, lambda t: t in (np.float32, bfloat16)))
@pytest.mark.parametrize("call", SOME_CALLS, ids=str)
def test_every_call_form(device, call, dtype, rng):
    x, other = samples((24, 40), dtype, rng)
    results = list(map(device.get, call(*device.put(x, other))))
    if dtype not in HALVES:
        call.check(results, call(x, other))
        return
    for result, exact in zip(results, call(x.astype(float), other.astype(float)), strict=True):
        assert result.dtype == dtype
        assert_rounded(result, exact, at_least=0.01)


@pytest.mark.parametrize("call", FEW_CALLS, ids=str)
def test_any_layout_of_any_library(any_library, call, rng):
    device = any_library
    for shape in SHAPES:
        x, other = samples(shape, np.float32, rng)
        expected = call(x, other)
        for (name, a), (_, b) in zip(layouts(x), layouts(other), strict=True):
            if not device.can_hold(a):
                continue
            given = device.put(a, other)
            results = call(*given)
            assert (
                type(results[0]).__name__ == type(given[0]).__name__
                or device.library == "interface"
            )
            call.check(list(map(device.get, results)), expected, (name, shape))
            given = device.put(a, b)
            out = tuple(given[: call.outputs])
            assert all(r is o for r, o in zip(call(*given, out), out, strict=True))
            call.check(list(map(device.get, out)), expected, (name, shape))


@pytest.mark.parametrize("call", FEW_CALLS, ids=str)
def test_broadcasts_and_overlaps(device, call, rng):
    x = samples((3, 5, 8), np.float32, rng)[0]
    for shape in broadcast_shapes(x.shape):
        small = samples(shape, np.float32, rng)[0]
        call.check(list(map(device.get, call(*device.put(x, small)))), call(x, small), shape)
    for index, views in enumerate(OVERLAPS):
        x, other, out = views(samples((60, 60), np.float32, rng)[0])
        expected = call(x, other)
        x, other, out = device.put(x, other, out)
        call.check(list(map(device.get, call(x, other, (out, None)))), expected, index)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_odd_ends_and_starts_touch_nothing_outside(device, dtype):
    memory = np.full((3, 24_000), 7, dtype)
    for key in (np.s_[0, :1], np.s_[0, 1:], np.s_[:, :-3], np.s_[:, 8:-8], np.s_[:, 1:]):
        for view in (lambda a, key=key: a[key], lambda a: a.reshape(-1)[:-1]):
            whole, part = device.put(memory, view(memory))
            fa.linear(part, bias=-4, out=part)
            expected = memory.copy()
            view(expected)[...] = 3
            assert_array_equal(device.get(whole), expected)


@pytest.mark.parametrize("other", ["?", *"bBhHiIlL", "e", "f", "d", bfloat16])
@mostly_float32
def test_other_types_are_converted_to_that_of_x(device, other, dtype, rng):
    bias = (rng.normal(0, 3, 64) ** 5).astype(int).astype(other)
    y = fa.linear(device.put(np.zeros(64, dtype)), bias=device.put(bias))
    assert_array_equal(device.get(y), bias.astype(dtype), strict=True)
    if np.dtype(other).kind in "biu":
        assert_array_equal(device.get(fa.linear(device.put(bias))), bias.astype(float), strict=True)


def test_numbers_mix_with_device_arrays(device):
    x = device.put(np.float32([-2, 4]))
    assert device.get(fa.prelu(x, bias=np.float64(1))).tolist() == [-0.25, 5]
    assert device.get(fa.relu.backward(3, x=x)).tolist() == [0, 3]
    assert device.get(fa.relu(1.0, bias=x)).tolist() == [0, 5]
    large = np.int64(2**60 + 2**36 + 1)
    assert (device.get(fa.linear(x, bias=large)) == np.float32(large)).all()
    assert device.get(fa.softmax(x, where=False)).tolist() == [0, 0]


ROWS = [
    ((70, 10), 1), ((9, 1000), 1), ((5, 1001), 1), ((2, 5000), 1), ((2, 32_768), 1),
    ((2, 250_000), 1), ((2, 270_001), 1), ((10, 72), 0), ((100, 24), 0), ((3000, 40), 0),
    ((9000, 3), 0), ((3, 50, 4, 16), (1, 3)), ((4, 1), 1), ((9, 77), 1), ((70_001,), 0),
]  # fmt: skip


@pytest.mark.parametrize(
    "dtype", usually([np.float32, np.float64, bfloat16], lambda t: t is np.float32)
)
@pytest.mark.parametrize(("shape", "axis"), ROWS, ids=str)
def test_softmax_on_every_shape_of_work(device, shape, axis, dtype, rng):
    x = rng.normal(0, 3, shape).astype(dtype)
    wide = x.astype(float)
    bound = 1 if dtype in HALVES else 5 + wide.max(axis, keepdims=True) - wide
    assert_rounded(device.get(fa.softmax(device.put(x), axis)), fa.softmax(wide, axis), bound)

    dy, bias = rng.uniform(-1, 1, shape).astype(dtype), rng.normal(size=shape[-1]).astype("f")
    options = {"axis": axis, "scale": 0.5}
    where = rng.random(shape) < 0.8
    exact = fa.softmax.backward(dy.astype(float), x=wide, bias=bias, where=where, **options)
    dy, x, bias, where = device.put(dy, x, bias, where)
    dx = fa.softmax.backward(dy, x=x, bias=bias, where=where, out=dy, **options)
    assert_rounded(device.get(dx), exact, 1 if dtype in HALVES else 16, at_least=abs(exact).max())


@pytest.mark.parametrize("dtype", usually(ALL_TYPES, lambda t: t in (np.float32, bfloat16)))
@pytest.mark.parametrize("length", [64, 67, 1001])
def test_rows_that_start_and_end_anywhere_touch_nothing_outside(device, length, dtype, rng):
    memory = rng.normal(0, 3, (9, length + 2 | 1)).astype(dtype)  # each row starts elsewhere
    columns = np.s_[:, 1 : length + 1]
    whole, x = device.put(memory, memory[columns])
    wide = memory[columns].astype(float)
    assert_rounded(
        device.get(fa.logsumexp(x, 1)), fa.logsumexp(wide, 1), 1 if dtype in HALVES else 5
    )
    fa.log_softmax(x, out=x)
    written = device.get(whole)
    assert_rounded(written[columns], fa.log_softmax(wide), 1 if dtype in HALVES else 8)
    written[columns] = memory[columns]
    assert_array_equal(written, memory)


@pytest.mark.parametrize("length", [8, 2001, 40_000])
def test_special_rows(device, length):
    x = np.full((5, length), -inf, np.float32)
    x[1, [1, -1]], x[1, 2], x[2, -2], x[3, 3], x[4] = inf, 3e38, nan, 5, -3e38
    for axis, given in ((1, x), (0, x.T.copy())):
        y = device.get(fa.softmax(device.put(given), axis))
        assert_array_equal(y, fa.softmax(given, axis))


def test_a_long_row_keeps_its_small_terms(device):
    x = np.full((1 << 18, 4), -17, np.float32)
    x[0] = 0
    y = device.get(fa.softmax(device.put(x), axis=0))
    assert_rounded(y, fa.softmax(x.astype(float), axis=0), 5)


@pytest.mark.parametrize("shape", [(), (0, 8), (8, 0), (3, 5, 8), (700, 8), (2, 20_000)], ids=str)
def test_prelu_sums_dalpha(device, shape, rng):
    x, dy = (np.array(rng.integers(-9, 9, shape), np.float32) for _ in range(2))
    for alpha_shape in broadcast_shapes(shape):
        alpha = samples(alpha_shape, np.float32, rng)[0]
        on_device = device.put(dy, x, alpha)
        results = fa.prelu.backward(on_device[0], x=on_device[1], alpha=on_device[2])
        for result, expected in zip(results, fa.prelu.backward(dy, x=x, alpha=alpha), strict=True):
            assert_array_equal(device.get(result), np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    "work",
    usually(
        [*ROWS[:2], ((1, 8193), 1), *ROWS[7:12]], lambda w: w[0] in [(70, 10), (1, 8193), (10, 72)]
    ),
    ids=str,
)
def test_logarithms_and_losses_agree_with_the_cpus(device, work, rng):
    shape, axis = work
    x = rng.normal(0, 3, shape).astype(np.float32)
    rows = x.sum(axis).shape
    labels, weight = rng.integers(-1, x.size // np.prod(rows), rows), rng.random(rows)
    loss = fa.softmax_cross_entropy.value_and_grad
    for call, *arrays in [
        (lambda x: (fa.log_softmax(x, axis),), x),
        (lambda x, where: fa.logsumexp.value_and_grad(x, axis, where=where), x, x < 2),
        (lambda x, dy: (fa.logsumexp.backward(dy, x=x, axis=axis),), x, weight),
        (lambda x, t, w: loss(x, t, axis, weight=w, ignore_index=-1), x, labels, weight),
        (lambda x, t: loss(x, t, axis, label_smoothing=0.1, out=x), x.copy(), abs(labels)),
        (lambda x, t: loss(x, t, axis), x, fa.softmax(-x, axis)),
    ]:
        for got, expected in zip(device.run(call, *arrays), call(*arrays), strict=True):
            np.testing.assert_allclose(got, expected, rtol=3e-6, atol=1e-7, strict=True)


def test_every_kind_of_function_takes_any_library(any_library, rng):
    x, other = samples((5, 8), np.float32, rng)
    labels, weight = rng.integers(8, size=5), rng.random(5, np.float32)
    loss = fa.softmax_cross_entropy.value_and_grad
    for call, *arrays in [
        (lambda x, t, w: loss(x, t, weight=w, ignore_index=3), x, labels, weight),
        (lambda x, t: loss(x, t, label_smoothing=0.1, out=x), x.copy(), abs(other)),
        (lambda x, t: fa.sigmoid_cross_entropy.value_and_grad(x, t, weight=0.5), x, other > 0),
        (lambda x, where: fa.logsumexp.value_and_grad(x, where=where), x, other > -0.9),
        (lambda x, dy, alpha: fa.prelu.backward(dy, x=x, alpha=alpha), x, other, other[0]),
        (lambda x, up: fa.swiglu.backward(up, x, up), x, other),
    ]:
        for got, expected in zip(any_library.run(call, *arrays), call(*arrays), strict=True):
            np.testing.assert_allclose(got, expected, rtol=3e-6, atol=1e-7, strict=True)


def test_an_ignore_index_past_every_integer_ignores_nothing(device):
    x, labels = np.zeros((1, 4), np.float32), np.array([1])
    loss = device.run(fa.softmax_cross_entropy, x, labels, ignore_index=2**64 + 1)
    np.testing.assert_allclose(loss, [np.log(4)], rtol=1e-6)


@pytest.mark.parametrize(
    ("kind", "ignored", "alike"),
    [("i8", 2**40, 2**41), ("i8", -(2**63), -1), ("i8", -1, -2), ("u8", 2**64 - 1, 2**63)],
)
def test_only_the_ignored_label_is_ignored(device, kind, ignored, alike):
    x, labels = np.zeros((2, 4), np.float32), np.array([ignored, alike], kind)
    loss = partial(device.run, fa.softmax_cross_entropy, x, labels)
    np.testing.assert_array_equal(loss(ignore_index=ignored), [0, np.nan])
    same_bits = ignored + (2**64 if ignored < 0 else -(2**64))
    assert np.isnan(loss(ignore_index=same_bits)).all()


def test_a_container_on_the_host_is_told_to_move(device):
    with pytest.raises(TypeError, match=r"^bias .* on the host, but must be on the device"):
        fa.relu(device.put(np.ones(1)), bias=np.ma.array(5.0, mask=True))


def test_a_label_out_of_range_gives_a_nan_loss(device):
    labels = np.array([1, 4, -1, 2**32 + 1, -(2**63)])
    loss = device.run(fa.softmax_cross_entropy, np.zeros((5, 4), np.float32), labels)
    assert np.isnan(loss).tolist() == [False, True, True, True, True]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_users_activation(device, dtype, rng):
    f = fa.activation(
        lambda x, p=1.5: np.where(x > 0, x**p + np.log(x), np.sqrt(1 - x)) + np.exp(x)
    )
    x = rng.uniform(-3, 3, 256).astype(dtype)
    for got, exact in zip(device.run(f.value_and_grad, x), f.value_and_grad(x), strict=True):
        assert_rounded(got, exact.astype(float), dtype in HALVES, at_least=1)


def test_diagnose(any_library, rng):
    z = rng.normal(-2, 1, (40, 24)).astype(np.float32)
    found, expected = fa.diagnose(fa.relu, any_library.put(z)), fa.diagnose(fa.relu, z)
    assert found[:5] == pytest.approx(expected[:5], rel=1e-5)
