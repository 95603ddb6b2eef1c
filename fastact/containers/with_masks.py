"""NumPy's masked arrays. A result is masked where an input is, and sums leave those places out."""

from functools import reduce
from math import inf
from typing import Any

import numpy as np

from fastact.containers.request import Request


def adapt(request: Request) -> list[Any]:
    form, masked = request.form, request.holding(np.ma.MaskedArray)
    masks = {name: a.mask for name, a in masked.items() if a.mask is not np.ma.nomask}
    if masks and any(out is not None and not np.ma.isMaskedArray(out) for out in request.outs):
        raise TypeError("out has no mask, but must be a masked array to keep the input's")
    shape = np.broadcast_shapes(*request.shapes().values())
    axes, inputs = request.row_axes(len(shape)), {name: a.data for name, a in masked.items()}
    rows = tuple(1 if axis in axes else length for axis, length in enumerate(shape))
    given_rows = rows if form.keepdims else tuple(np.delete(shape, axes).astype(int))
    for name in masks.keys() & form.per_row:
        inputs[name] = masked[name].filled(0)
        masks[name] = np.broadcast_to(masks[name], given_rows).reshape(rows)
    mask = reduce(np.logical_or, masks.values()) if masks else np.ma.nomask
    if masks and (form.has_axis or form.summed_to):
        inputs |= _left_out(request, request.inputs | inputs, mask)

    outs = [out.data if np.ma.isMaskedArray(out) else out for out in request.outs]
    results = []
    for index, result in enumerate(request.run(inputs, outs)):
        own: Any = np.broadcast_to(mask, shape) if masks else mask
        if masks and index == form.row_output:
            own = own.all(axes).reshape(np.shape(result))
        results.append(_masked(result, own, request.outs[index], next(iter(masked.values()), None)))
    return results


def _left_out(request: Request, inputs: dict[str, Any], mask: Any) -> dict[str, Any]:
    if "where" in inputs:
        given = inputs["where"]
        return {"where": ~mask if given is None else np.where(mask, False, given)}
    # With no `where` to pass, masked places get values that add nothing to a sum.
    nothing = {"logits": -inf, "target": 0, "x": 0, "bias": 0, "dy": 0}
    names = nothing.keys() & request.shapes()
    arrays = {name: np.asarray(inputs[name]) for name in names}
    dtypes = {name: a.dtype if a.dtype.kind in "fV" else float for name, a in arrays.items()}
    return {k: np.where(mask, np.array(nothing[k], dtypes[k]), a) for k, a in arrays.items()}


def _masked(result: Any, mask: Any, out: Any, like: Any) -> Any:
    if np.ma.isMaskedArray(out):
        out.unshare_mask().mask = mask
    if out is not None:
        return out
    if np.ndim(result) == 0:
        return np.ma.masked if mask else result
    return np.ma.MaskedArray(result, mask.copy("K"), fill_value=_fill_value(like, result.dtype))


def _fill_value(like: Any, dtype: Any) -> Any:
    """Its own, if that has this type. NumPy's default for bfloat16 is a byte string."""
    if like is None or like is np.ma.masked or like.dtype != dtype:
        return None
    return None if isinstance(like.fill_value, bytes) else like.fill_value
