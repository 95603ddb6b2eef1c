"""pandas' Series and DataFrames: aligned as its arithmetic aligns them. NA is a masked value."""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from fastact.containers.request import Request

LABELLED = (pd.Series, pd.DataFrame)


def adapt(request: Request) -> list[Any]:
    form, labelled = request.form, request.holding(LABELLED)
    if not labelled:
        raise TypeError("out has labels, but no input has any to match with them")
    ndim = max(map(len, request.shapes().values()))
    if isinstance(request.axis, str) and request.axis in ("index", "columns"):
        request = request._replace(axis=int(request.axis == "columns"))
    along = request.row_axes(ndim) if form.has_axis else ()
    rows = [axis for axis in range(ndim) if axis not in along]
    # The axes that each one labels. As in a DataFrame's arithmetic, a Series labels the last.
    places = {
        name: (rows if name in form.per_row and a.ndim <= len(rows) else range(ndim))[-a.ndim :]
        for name, a in labelled.items()
    }
    given: dict[int, list[Any]] = {}
    for name, array in labelled.items():
        for axis, index in zip(places[name], array.axes, strict=False):
            given.setdefault(axis, []).extend(
                [] if name in form.per_row and axis in along else [index]
            )
    axes = {axis: reduce(_joined, indexes) for axis, indexes in given.items() if indexes}
    for name, array in labelled.items():
        for own, axis in enumerate(places[name]):
            if not (name in form.per_row and axis in along) and not array.axes[own].equals(
                axes[axis]
            ):
                fill = {"fill_value": False} if name in form.masks else {}
                array = labelled[name] = array.reindex(axes[axis], axis=own, **fill)
    inputs = {name: _values(name, array) for name, array in labelled.items()}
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
        kept = range(ndim) if form.keepdims else rows
        each[form.row_output] = [axes[axis] if axis in rows else pd.RangeIndex(1) for axis in kept]
    for out, labels in zip(request.outs, each, strict=True):
        _check_out(out, labels or [])
    results = request.run(inputs, [None if isinstance(o, LABELLED) else o for o in request.outs])
    wrapped = [_like(lead, result, labels) for result, labels in zip(results, each, strict=True)]
    for out, result in zip(request.outs, wrapped, strict=True):
        if isinstance(out, LABELLED):  # pandas lends its memory only for reading
            out.iloc[:] = result
    return wrapped


def _joined(a: Any, b: Any) -> Any:
    return a if a.equals(b) else a.join(b, how="outer")


def _dtypes(array: Any) -> set[Any]:
    return set(array.dtypes) if array.ndim == 2 else {array.dtype}


def _values(name: str, array: Any) -> Any:
    """In the type that NumPy would promote the columns to."""
    dtypes = _dtypes(array)
    plain = [getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes]
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in plain):
        raise TypeError(f"{name} holds {', '.join(map(str, dtypes))}, but must hold real numbers")
    dtype = np.result_type(*plain or [float])
    if all(isinstance(own, np.dtype) for own in dtypes):
        return array.to_numpy(dtype)
    # A plain column's NaN is a value, and stays one.
    columns = array.dtypes if array.ndim == 2 else [array.dtype]
    mask = array.isna().to_numpy() & [not isinstance(own, np.dtype) for own in columns]
    values = array.to_numpy(dtype, na_value=np.nan if dtype.kind == "f" else dtype.type(0))
    return np.ma.MaskedArray(values, mask)


def _check_out(out: Any, labels: list[Any]) -> None:
    if not isinstance(out, LABELLED):
        return
    if len(labels) != out.ndim or not all(map(pd.Index.equals, labels, out.axes)):
        raise ValueError("out has other labels, but must have the result's")
    if any(dtype.kind != "f" for dtype in _dtypes(out)):
        raise TypeError("out holds other types, but must hold floats")


def _like(lead: Any, result: Any, labels: list[Any] | None) -> Any:
    if not labels:
        return pd.NA if result is np.ma.masked else result
    if len(labels) == 1:
        name = lead.name if lead.ndim == 1 else None
        return pd.Series(_column(result), *labels, name=name, copy=False).__finalize__(lead)
    if not np.ma.isMaskedArray(result) and (lead.ndim == 1 or len(_dtypes(lead)) < 2):
        return pd.DataFrame(result, *labels, copy=False).__finalize__(lead)
    columns = list(map(_column, result.T))
    if lead.ndim == 2 and lead.columns.equals(labels[1]):  # each column keeps its own type
        pairs = zip(columns, lead.dtypes, strict=True)
        columns = [pd.array(c, own, copy=False) if own.kind == "f" else c for c, own in pairs]
    frame = pd.DataFrame(dict(enumerate(columns)), labels[0], copy=False)
    return frame.set_axis(labels[1], axis=1).__finalize__(lead)


def _column(values: Any) -> Any:
    if not np.ma.isMaskedArray(values):
        return values
    return pd.arrays.FloatingArray(values.data, np.ma.getmaskarray(values))
