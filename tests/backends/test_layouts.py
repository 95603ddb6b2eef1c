"""Every call form, on every awkward array, gives what it gives on clean ones."""

from itertools import permutations, product

import numpy as np
import pytest
from ml_dtypes import finfo

import fastact as fa
from tests.awkward import CALLS, OVERLAPS, SHAPES, SOME_CALLS, broadcast_shapes, layouts
from tests.rounding import HALVES
from tests.thorough import mostly_float32, usually

every_call = pytest.mark.parametrize("call", SOME_CALLS, ids=str)


def samples(shape, dtype, rng):
    return [np.array(rng.uniform(-1, 1, shape), dtype) for _ in range(2)]


@pytest.mark.parametrize(
    "call", usually(CALLS, lambda c: "." not in c.name or c.name.startswith("gelu.")), ids=str
)
def test_every_function_takes_any_layout_in_place(call, rng):
    x, other = samples((67, 100), np.float32, rng)
    expected = call(x, other)
    for (name, a), (_, b) in zip(layouts(x), layouts(other), strict=True):
        call.check(call(a, b, (a, b)[: call.outputs]), expected, name)


@every_call
@mostly_float32
def test_inputs_in_any_layout(call, dtype, rng):
    for shape in SHAPES:
        x, other = samples(shape, dtype, rng)
        expected = call(x, other)
        for (name, a), (_, b) in zip(layouts(x), layouts(other), strict=True):
            a.flags.writeable = b.flags.writeable = False
            for pair in ((a, other), (x, b), (a, b)):
                call.check(call(*pair), expected, (name, shape))


@every_call
@mostly_float32
def test_outputs_in_any_layout(call, dtype, rng):
    for shape in SHAPES:
        x, other = samples(shape, dtype, rng)
        expected = call(x, other)
        blanks = [layouts(np.full(shape, np.nan, dtype)) for _ in expected]
        for named in zip(*blanks, strict=True):
            names, out = zip(*named, strict=True)
            results = call(x, other, out)
            assert all(result is given for result, given in zip(results, out, strict=True))
            call.check(out, expected, (names, shape))
            if names[0] in ("sliced", "strided"):
                assert (out[0].base == 77).sum() == out[0].base.size - x.size


@every_call
@mostly_float32
def test_out_may_be_any_input(call, dtype, rng):
    for shape in SHAPES:
        x, other = samples(shape, dtype, rng)
        expected = call(x, other)
        for order in (1, -1):
            for (name, a), (_, b) in zip(layouts(x), layouts(other), strict=True):
                out = (a, b)[::order][: call.outputs]
                call.check(call(a, b, out), expected, (name, shape))


@every_call
@mostly_float32
def test_out_may_overlap_an_input_in_any_other_way(call, dtype, rng):
    for index, views in enumerate(OVERLAPS):
        x, other, out = views(samples((90, 90), dtype, rng)[0])
        expected = call(x.copy(), other.copy())
        call.check(call(x, other, (out, None)), expected, index)


@every_call
@mostly_float32
def test_either_input_may_be_broadcast(call, dtype, rng):
    for shape in SHAPES:
        full = samples(shape, dtype, rng)[0]
        for small_shape in broadcast_shapes(shape):
            small = samples(small_shape, dtype, rng)[0]
            spread = np.broadcast_to(small, shape)
            call.check(call(full, small), call(full, spread.copy()), (shape, small_shape))
            call.check(call(spread, full), call(spread.copy(), full), (shape, small_shape))


@every_call
def test_the_first_input_decides_the_type(call, rng):
    x, other = samples((70, 70), np.float64, rng)
    single = x.astype(np.float32)
    call.check(call(single, other), call(single, other.astype(np.float32)))
    call.check(call(x, single), call(x, single.astype(np.float64)))
    assert call(single, other)[0].dtype == np.float32
    whole = (3 * x).astype(int)
    call.check(call(whole, single), call(whole.astype(np.float64), single))


@pytest.mark.parametrize("code", "?" + np.typecodes["AllInteger"])
def test_integers_and_booleans_convert_as_in_numpy(code, dtype, rng):
    size = np.dtype(code).itemsize
    x = np.frombuffer(rng.bytes(70 * 90 * size), code).reshape(70, 90)
    for name, awkward in layouts(x):
        np.testing.assert_array_equal(fa.linear(awkward), x.astype(float), name, strict=True)
        as_bias = fa.linear(dtype(0), bias=awkward)
        np.testing.assert_array_equal(as_bias, x.astype(dtype), name, strict=True)


def test_results_are_laid_out_as_by_a_ufunc():
    base = np.zeros((4, 4, 4))
    views = [base.transpose(order) for order in permutations(range(3))]
    views += [v[key] for v in views for key in (np.s_[::-1], np.s_[:1], np.s_[:, :1], 0)]
    views = [np.broadcast_to(view, base.shape) for view in views]
    for x in views:
        assert fa.tanh(x).strides == fa.softmax(x).strides == np.tanh(x).strides
        for bias in views:
            assert fa.tanh.value_and_grad(x, bias=bias)[1].strides == np.add(x, bias).strides


def test_the_most_axes_that_numpy_allows(rng):
    x = rng.normal(size=(2,) * 10 + (1,) * 54).T[..., ::-1]
    np.testing.assert_array_equal(fa.tanh(x).ravel(), fa.tanh(x.ravel()))


def test_out_may_share_its_places_with_wider_items():
    memory = np.arange(3001 * 70, dtype=np.uint32).reshape(3001, 70)
    out = memory[:-1].view(np.float32)[::-1]
    wide = np.ndarray(out.shape, np.uint64, memory, offset=280 * 2999, strides=out.strides)
    expected = wide.astype(np.float32)
    fa.linear(np.float32(0), bias=wide, out=out)
    np.testing.assert_array_equal(out, expected)


def test_a_small_call_does_not_take_after_the_one_before(rng):
    x, bias = samples((6, 8), np.float32, rng)
    arguments = [(x, None), (x, bias), (x, bias[0]), (x, bias.astype(float)), (x[0], bias[0])]
    arguments += [(a, None) for a in (x.T, x[::2], x.astype(float), x.astype(">f4"), x.astype("e"))]
    for before, (a, b) in permutations(arguments, 2):
        kind = a.dtype.type
        out = np.empty_like(a, kind), np.empty_like(a, kind)  # which rules out the short way
        fa.elu.value_and_grad(a, 0.5, bias=b, out=out)
        fa.elu.value_and_grad(before[0], bias=before[1])
        for _ in range(2):
            results = fa.elu.value_and_grad(a, 0.5, bias=b)
            assert [(r.dtype, r.strides, r.tobytes()) for r in results] == [
                (o.dtype, o.strides, o.tobytes()) for o in out
            ]


@pytest.mark.parametrize("gap", [0, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, *HALVES])
def test_short_rows_of_every_length_touch_nothing_outside(gap, dtype, rng):
    for length, rows in product(range(2, 100), (3, 17, 300)):
        whole = np.full((rows + 2, length + gap), 77, dtype)
        x, expected = whole[1:-1, :length], whole.astype(float)
        x[...] = rng.uniform(-1, 1, x.shape)
        weights = np.exp(x.astype(float))
        expected[1:-1, :length] = weights / weights.sum(axis=1, keepdims=True)
        fa.softmax(x, out=x)
        ulps = 1 if x.itemsize == 2 else 8
        np.testing.assert_allclose(
            whole.astype(float), expected, rtol=ulps * float(finfo(dtype).eps)
        )


@pytest.mark.parametrize(
    "shape", [(3001, 3, 2), (3, 700, 2, 5), (301, 16, 16), (70, 2, 100)], ids=str
)
def test_many_tiny_blocks(shape, rng):
    x = rng.normal(size=np.add(shape, 1))[tuple(map(slice, shape))]
    bias, where = rng.normal(size=(shape[-2], 1)), np.tri(*shape[-2:], dtype=bool)
    np.testing.assert_array_equal(fa.relu(x, bias=bias), np.maximum(x + bias, 0))
    for axis, given in product((-1, -2), (x, x.copy())):
        weights = np.exp(x) * where
        expected = weights / np.maximum(weights.sum(axis, keepdims=True), 1e-300)
        np.testing.assert_allclose(fa.softmax(given, axis, where=where), expected, rtol=1e-14)


@pytest.mark.parametrize("shape", [(70_001, 2), (3, 9001, 3), (2, 5000, 3, 2)], ids=str)
def test_a_row_in_many_tiny_pieces(shape, rng):
    x = rng.normal(size=np.add(shape, 1))[tuple(map(slice, shape))]
    for axis in (None, (-3 if x.ndim > 3 else -2, -1)):
        weights = np.exp(x, dtype=np.longdouble)
        expected = weights / weights.sum(axis, keepdims=True)
        np.testing.assert_allclose(fa.softmax(x, axis), expected, rtol=1e-14)
    np.testing.assert_allclose(fa.softmax(x, axis, out=x), expected, rtol=1e-14)
