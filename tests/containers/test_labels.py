"""pandas and xarray."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal, assert_series_equal
from xarray.testing import assert_allclose, assert_identical

import fastact as fa

FRAME = pd.DataFrame([[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]], ["b", "a"], ["z", "y", "x"])
ARRAY = xr.DataArray(FRAME, dims=("row", "unit"), name="z", attrs={"layer": 1})


@pytest.mark.parametrize(
    "bias", [FRAME.iloc[::-1, ::-1], FRAME.iloc[0, ::-1], FRAME.iloc[:1, 1:], pd.Series({"w": 1.0})]
)
def test_pandas_operands_are_aligned_as_in_its_arithmetic(bias):
    assert_frame_equal(fa.linear(FRAME, bias=bias), FRAME + bias)
    assert_frame_equal(fa.linear.backward(bias, x=FRAME), (0 * FRAME + 1) * bias)


def test_series_keep_their_name_and_are_aligned():
    column = FRAME["z"]
    assert_series_equal(fa.linear(column, bias=column[::-1]), column + column[::-1])
    with pytest.raises(ValueError, match=r"bias has shape \(3, 2\)"):
        fa.linear(column, bias=np.ones((3, 2)))
    with pytest.raises(ValueError, match="other labels"):
        fa.linear(column, out=column[::-1].copy())


def test_a_series_for_each_row_is_aligned_with_the_rows():
    labels = pd.Series({"a": 0, "b": 2})
    loss = fa.softmax_cross_entropy(FRAME, labels, "columns")
    assert loss["b"] == fa.softmax_cross_entropy(FRAME.loc["b"].to_numpy(), 2)
    assert fa.logsumexp(FRAME, "index").index.equals(FRAME.columns)
    _, dalpha = fa.prelu.backward(1, x=FRAME, alpha=pd.Series(0.5, ["x", "y", "z"]))
    assert dalpha.to_dict() == {"x": -6, "y": -2, "z": 0}


def test_nullable_columns_keep_their_gaps_and_each_column_its_type():
    frame = pd.DataFrame({
        "a": pd.array([-1, None], "Float32"),
        "b": pd.array([None, 2], "Int64"),
        "c": np.float32([-1, np.nan]),
    })  # fmt: skip
    expected = frame.clip(lower=0).astype({"b": "Float64"})
    assert_frame_equal(fa.relu(frame), expected)
    assert_series_equal(fa.relu(frame["a"]), expected["a"])
    assert fa.softmax(pd.Series([7, None, 7], dtype="Int8")).tolist() == [0.5, pd.NA, 0.5]
    with pytest.raises(TypeError, match="must hold real numbers"):
        fa.relu(pd.Series(["a"]))


@pytest.mark.parametrize(
    "bias", [ARRAY.T, ARRAY[::-1, 0], ARRAY[0, 1:], xr.DataArray([1, 2], dims="new")]
)
def test_xarray_operands_are_aligned_as_in_its_arithmetic(bias):
    expected = (ARRAY + bias).rename("z").assign_attrs(layer=1)
    assert_identical(fa.linear(ARRAY, bias=bias), expected)


def test_an_axis_may_be_a_dimensions_name():
    weights = np.exp(ARRAY)
    assert_allclose(fa.softmax(ARRAY, "row"), weights / weights.sum("row"))
    total = fa.logsumexp(ARRAY, "row")
    assert_allclose(total, np.log(weights.sum("row")))
    dy = fa.logsumexp(ARRAY, "row", keepdims=True)[:, ::-1]
    dx = fa.logsumexp.backward(dy, x=ARRAY, axis="row", keepdims=True)
    assert_allclose(dx, fa.softmax(ARRAY, "row") * total)
    assert fa.softmax_cross_entropy(ARRAY, (total > 2).astype(int), "row").dims == ("unit",)
    with pytest.raises(ValueError, match="axis is 'time'"):
        fa.softmax(ARRAY, "time")


def test_dalpha_has_alphas_labels():
    alpha = xr.DataArray([0.5, 0.5], {"row": ["b", "a"]})
    assert_identical(fa.prelu.backward(1, x=ARRAY, alpha=alpha)[1], alpha.copy(data=[-2.0, -6.0]))


def test_what_goes_by_position_follows_the_first_input():
    x, zero = pd.Series([1.0, -1.0], ["b", "a"]), pd.Series(0.0, ["a", "b"])
    assert fa.relu.backward([10, 20], x=x, bias=zero).to_dict() == {"b": 10, "a": 0}
    assert fa.relu(x, bias=zero + [0, 1], out=x).to_dict() == {"b": 2, "a": 0}  # noqa: RUF005


def test_levels_duplicates_and_gaps_are_aligned_as_pandas_does():
    levels = pd.Series(
        [1.0, 2, 3, 4], pd.MultiIndex.from_product([[1, 2], [3, 4]], names=["i", "j"])
    )
    for x, bias in [
        (levels, levels.swaplevel()),
        (pd.Series([1.0, 2, 3], [*"aba"]), pd.Series([1.0, 2], [*"ab"])),
        (pd.Series([1, 2], dtype="Float64"), pd.Series([1.0])),
    ]:
        assert_series_equal(fa.linear(x, bias=bias), x + bias)


def test_a_labelled_out_is_checked_like_any_other():
    out = 0 * FRAME
    with pytest.raises(ValueError, match="must be apart"):
        fa.tanh.value_and_grad(FRAME, out=(out, out))
    with pytest.raises(TypeError, match="out has dtype float32"):
        fa.tanh.value_and_grad(FRAME, out=(out, FRAME.astype("f")))
    assert not out.any(axis=None)


def test_a_row_with_no_label_is_named():
    logits = pd.DataFrame(np.zeros((2, 1)), index=["a", "b"])
    with pytest.raises(ValueError, match="target lacks the row a"):
        fa.softmax_cross_entropy(logits, pd.Series({"b": 0}))
    loss = fa.softmax_cross_entropy(logits, pd.Series({"b": 0}, dtype="Int64"))
    assert loss.tolist() == [pd.NA, 0]


def test_the_dimensions_of_rows_cannot_name_those_of_a_plain_x():
    with pytest.raises(TypeError, match="x has no labels"):
        fa.logsumexp.backward(xr.DataArray(np.ones((2, 1))), x=np.ones((2, 3)), keepdims=True)
