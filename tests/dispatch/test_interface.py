import copy
import inspect
import pickle
import pydoc
from fractions import Fraction

import numpy as np
import pytest

import fastact as fa

FUNCTIONS = [*fa.activations.values(), fa.softmax, fa.log_softmax, fa.logsumexp]


@pytest.mark.parametrize("f", FUNCTIONS, ids=repr)
def test_it_pickles_by_its_public_name(f):
    assert pickle.loads(f"cfastact\n{f.__name__}\n.".encode()) is f
    assert pickle.dumps(f, 0).startswith(f"cfastact\n{f.__name__}\n".encode())
    assert copy.deepcopy(f) is f
    assert pickle.loads(pickle.dumps(f.backward)) == f.backward
    assert f.__name__ in fa.__all__


@pytest.mark.parametrize("f", FUNCTIONS, ids=repr)
def test_help_shows_its_own_signature_and_formula(f):
    text = pydoc.plain(pydoc.render_doc(f))
    assert f"{f.__name__}{inspect.signature(f)}".replace(" ", "") in "".join(text.split())
    assert f">>> fa.{f.__name__}" in text or f"= fa.{f.__name__}" in text


@pytest.mark.parametrize(
    ("f", "signature"),
    [
        (fa.tanh, "(x, *, bias=None, out=None)"),
        (fa.step, "(x, threshold=0.0, at_threshold=1.0, *, bias=None, out=None)"),
        (fa.relu, "(x, negative_slope=0.0, max_value=None, threshold=0.0, *, bias=None, out=None)"),
        (fa.prelu, "(x, alpha=0.25, *, bias=None, out=None)"),
        (fa.gelu, "(x, approximate='none', *, bias=None, out=None)"),
        (fa.softmax, "(x, axis=-1, *, scale=1.0, bias=None, where=None, out=None)"),
    ],
)
def test_signatures(f, signature):
    assert str(inspect.signature(f)) == signature


def test_parameters_go_by_position_or_keyword():
    x = [-4.0, 9.0]
    assert fa.relu(x, 0.5, 6, 2).tolist() == [-3, 6]
    assert fa.relu(x, 0.5, threshold=2).tolist() == [-3, 9]
    assert fa.relu(x, 0.5, max_value=2).tolist() == [-2, 2]
    assert fa.relu(x=x, max_value=None).tolist() == [0, 9]


@pytest.mark.parametrize("half", [np.float32(0.5), np.float16(0.5), np.array(0.5), Fraction(1, 2)])
def test_a_parameter_may_be_any_real_number(half):
    y = fa.leaky_relu(np.float32([-2]), half)
    np.testing.assert_array_equal(y, np.float32([-1]), strict=True)


def test_a_parameter_that_changes_in_place_is_read_again():
    slope = np.array(0.5)
    assert fa.leaky_relu(-2.0, slope) == -1
    slope[...] = 2
    assert fa.leaky_relu(-2.0, slope) == -4


@pytest.mark.parametrize(
    ("x", "kind"),
    [
        (2, np.float64),
        (2.0, np.float64),
        (True, np.float64),
        (10**30, np.float64),
        (np.float32(2), np.float32),
        (np.int8(2), np.float64),
        (np.array(2, np.float32), np.float32),
    ],
)
def test_scalars_give_scalars(x, kind):
    y, slope = fa.relu.value_and_grad(x)
    assert (type(y), type(slope), y, slope) == (kind, kind, float(x), 1)
    assert type(fa.softmax(x)) is kind


@pytest.mark.parametrize("x", [[0, 1], (0.0, 1.0), range(2), [False, True], memoryview(b"\0\1")])
def test_sequences_give_arrays(x):
    np.testing.assert_array_equal(fa.relu(x), np.array([0.0, 1.0]), strict=True)


def test_a_subclass_gives_what_a_ufunc_gives(tmp_path):
    class Tagged(np.ndarray):
        pass

    mapped = np.memmap(tmp_path / "x", float, "w+", shape=3)
    for x in (np.ones(3).view(Tagged), mapped):
        assert {type(part) for part in fa.tanh.value_and_grad(x)} == {type(np.tanh(x))}


def test_one_of_two_outputs_may_be_left_to_allocate():
    out = np.empty(())
    y, slope = fa.sigmoid.value_and_grad(0, out=(None, out))
    assert (type(y), y) == (np.float64, 0.5)
    assert slope is out
    assert out == 0.25


def test_no_call_trips_numpys_floating_point_errors():
    x = np.float32([-np.inf, -1e38, -100, np.nan, 1e38, np.inf])
    with np.errstate(all="raise"):
        for f in fa.activations.values():
            f.value_and_grad(x, bias=1e300)
            assert np.add(np.ones(3), 1).sum() == 6


def test_the_other_functions_pickle_by_name_too():
    for f in (fa.swiglu, fa.softmax_cross_entropy, fa.sigmoid_cross_entropy):
        assert pickle.dumps(f, 0).startswith(f"cfastact\n{f.__name__}\n".encode())
        assert pickle.loads(pickle.dumps(f)) is f
