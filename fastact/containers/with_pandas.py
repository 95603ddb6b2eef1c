"""pandas' Series and DataFrames, aligned as its arithmetic aligns them."""

from typing import Any

import numpy as np
import pandas as pd

from fastact.containers.pandas_columns import dtypes_of, is_nullable, labelled_like, values_of
from fastact.containers.request import Request

LABELLED = (pd.Series, pd.DataFrame)
type Axes = dict[int, Any]
"""The labels of each axis that has any."""


def adapt(request: Request) -> list[Any]:
    form = request.form
    if not request.holding(LABELLED):
        raise TypeError("out has labels, but no input has any to match with them")
    if isinstance(request.axis, str) and request.axis in ("index", "columns"):
        request = request._replace(axis=int(request.axis == "columns"))
    ndim = max(map(len, request.shapes().values()))
    along = request.row_axes(ndim) if form.has_axis else ()
    labelled, axes = _aligned(request, ndim, along)
    inputs = {name: values_of(name, array) for name, array in labelled.items()}
    for name in labelled.keys() & form.per_row:
        if form.keepdims and inputs[name].ndim < ndim:
            inputs[name] = np.expand_dims(inputs[name], along)

    first_name, lead = next(iter(labelled.items()))
    if len(axes) < ndim and first_name != form.inputs[0]:  # x has axes that nothing labels
        return list(request.run(inputs, request.outs))
    request.require_shape(inputs, tuple(len(axes[axis]) for axis in sorted(axes)))
    each: list[list[Any] | None] = [[axes[axis] for axis in range(ndim)]] * form.outputs
    if form.summed_to:
        each[1] = labelled[form.summed_to].axes if form.summed_to in labelled else None
    elif form.row_output is not None:
        kept = [axis for axis in range(ndim) if form.keepdims or axis not in along]
        each[form.row_output] = [pd.RangeIndex(1) if i in along else axes[i] for i in kept]
    _check_outs(request.outs, each)
    results = request.run(inputs, [None if isinstance(o, LABELLED) else o for o in request.outs])
    wrapped = [labelled_like(lead, *pair) for pair in zip(results, each, strict=True)]
    _fill(
        [pair for pair in zip(request.outs, wrapped, strict=True) if isinstance(pair[0], LABELLED)]
    )
    return wrapped


def _aligned(request: Request, ndim: int, along: tuple[int, ...]) -> tuple[dict[str, Any], Axes]:
    labelled = request.holding(LABELLED)
    axes: Axes = {}
    # What goes by position needs the first one's labels to stay where they are, as `x += b` does.
    others = (given for given in request.inputs.values() if not isinstance(given, LABELLED))
    is_fixed = any(map(np.ndim, others)) or any(out is not None for out in request.outs)
    for axis in range(ndim):
        owners = {}
        for name, array in labelled.items():
            is_per_row = name in request.form.per_row
            places = [
                i for i in range(ndim) if not (is_per_row and array.ndim < ndim and i in along)
            ]
            places = places[-array.ndim :]  # as in a DataFrame's arithmetic, a Series has the last
            if axis in places and not (is_per_row and axis in along):
                owners[name] = places.index(axis)
        indexes = {name: labelled[name].axes[own] for name, own in owners.items()}
        if indexes:
            axes[axis], *rest = indexes.values()
            if not all(map(axes[axis].equals, rest)):
                table = _positions(indexes, "left" if is_fixed else "outer")
                axes[axis], has_na = table.index, any(map(is_nullable, labelled.values()))
                for name, own in owners.items():
                    if name in request.form.indices:
                        _require_every_row(labelled[name], table[name])
                    is_mask = name in request.form.masks
                    labelled[name] = _moved(labelled[name], own, table[name], is_mask, has_na)
    return labelled, axes


def _positions(indexes: dict[str, Any], join: str) -> Any:
    """Where each joined label is in each index, or -1."""
    table, *rest = (pd.DataFrame({k: np.arange(len(v))}, v) for k, v in indexes.items())
    for other in rest:
        table, other = table.align(other, join, axis=0, fill_value=-1)
        table = table.assign(**{name: column.to_numpy() for name, column in other.items()})
    return table


def _require_every_row(target: Any, positions: Any) -> None:
    """Plain integers have no NaN to stand in for a missing one."""
    if len(missing := positions.index[positions < 0]) and not is_nullable(target):
        raise ValueError(f"target lacks the row {missing[0]}, but must have a label for each")


def _moved(array: Any, axis: int, positions: Any, is_mask: bool, has_na: bool) -> Any:
    if has_na and not (is_mask or is_nullable(array)) and (positions < 0).any():
        array = array.astype("Float64")
    numbered = array.set_axis(range(array.shape[axis]), axis=axis)
    fill = {"fill_value": False} if is_mask else {}
    return numbered.reindex(positions.to_numpy(), axis=axis, **fill).set_axis(
        positions.index, axis=axis
    )


def _check_outs(outs: tuple[Any, ...], each: list[list[Any] | None]) -> None:
    for place, (out, labels) in enumerate(zip(outs, each, strict=True)):
        if isinstance(out, LABELLED):
            if len(labels or ()) != out.ndim or not all(
                map(pd.Index.equals, out.axes, labels or ())
            ):
                raise ValueError("out has other labels, but must have the result's")
            if any(out is earlier for earlier in outs[:place]):
                raise ValueError(f"out[{place}] is an earlier output too, but must be apart")


def _fill(pairs: list[tuple[Any, Any]]) -> None:
    """pandas lends its memory only for reading."""
    for out, result in pairs:
        for given, needed in zip(dtypes_of(out), dtypes_of(result), strict=True):
            if given != needed:
                raise TypeError(f"out has dtype {given}, but the result is {needed}")
    for out, result in pairs:
        out.iloc[:] = result
