"""Between pandas' columns and NumPy's arrays. NA is a masked value."""

from typing import Any

import numpy as np
import pandas as pd


def dtypes_of(array: Any) -> list[Any]:
    return list(array.dtypes) if array.ndim == 2 else [array.dtype]


def is_nullable(array: Any) -> bool:
    return not all(isinstance(dtype, np.dtype) for dtype in _distinct_dtypes(array))


def _distinct_dtypes(array: Any) -> set[Any]:
    return set(array.dtypes.to_numpy()) if array.ndim == 2 else {array.dtype}


def values_of(name: str, array: Any) -> Any:
    """In the type that NumPy would promote the columns to."""
    dtypes = _distinct_dtypes(array)
    plain = [getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes]
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in plain):
        raise TypeError(f"{name} holds {', '.join(map(str, dtypes))}, but must hold real numbers")
    dtype = np.result_type(*plain or [float])
    if all(isinstance(own, np.dtype) for own in dtypes):
        return array.to_numpy(dtype)
    mask = array.isna().to_numpy()
    if any(isinstance(own, np.dtype) for own in dtypes):  # a plain column's NaN is a value
        mask = mask & [not isinstance(own, np.dtype) for own in dtypes_of(array)]
    values = array.to_numpy(dtype, na_value=np.nan if dtype.kind == "f" else dtype.type(0))
    return np.ma.MaskedArray(values, mask)


def labelled_like(lead: Any, result: Any, labels: list[Any] | None) -> Any:
    if not labels:
        return pd.NA if result is np.ma.masked else result
    if len(labels) == 1:
        name = lead.name if lead.ndim == 1 else None
        return pd.Series(_column(result), *labels, name=name, copy=False).__finalize__(lead)
    if not np.ma.isMaskedArray(result) and (lead.ndim == 1 or len(_distinct_dtypes(lead)) < 2):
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
    data = values.data.astype(np.promote_types(values.dtype, np.float32), copy=False)
    return pd.arrays.FloatingArray(data, np.ma.getmaskarray(values))
