"""xarray's DataArrays: aligned as its arithmetic aligns them, and broadcast by dimension name."""

from typing import Any

import numpy as np
import xarray as xr

from fastact.containers.request import Request


def adapt(request: Request) -> list[Any]:
    form, labelled = request.form, request.holding(xr.DataArray)
    if not labelled:
        raise TypeError("out is a DataArray, but no input has dimensions to match with its own")
    lead = next(iter(labelled.values()))
    dims = tuple(dict.fromkeys(dim for array in labelled.values() for dim in array.dims))
    if form.has_axis:
        is_per_row = labelled.keys() <= set(form.per_row)
        first = request.inputs[form.inputs[0]]
        if is_per_row or (form.inputs[0] not in labelled and np.ndim(first) > len(dims)):
            raise TypeError(
                f"{form.inputs[0]} has no labels, but must be a DataArray like the rest"
            )
        request = request._replace(axis=_numbered(request.axis, lead.dims, dims))
    along = [dims[axis] for axis in request.row_axes(len(dims))] if form.has_axis else []
    rows = dims if form.keepdims else tuple(dim for dim in dims if dim not in along)
    for name in labelled.keys() & form.per_row:
        labelled[name] = labelled[name].squeeze(
            [d for d in along if d in labelled[name].dims], drop=True
        )
    coords = lead.coords
    if len(labelled) > 1:
        aligned = xr.align(*labelled.values(), join=xr.get_options()["arithmetic_join"], copy=False)
        labelled = dict(zip(labelled, aligned, strict=True))
        coords = xr.merge([a.coords for a in aligned], compat="minimal", join="exact").coords
    sizes = {dim: size for array in labelled.values() for dim, size in array.sizes.items()}
    inputs = {k: _spread(a, rows if k in form.per_row else dims) for k, a in labelled.items()}
    request.require_shape(inputs, tuple(sizes[dim] for dim in dims))

    each = [dims] * form.outputs
    if form.row_output is not None:
        each[form.row_output] = dims if form.summed_to else rows
    outs = [_target(out, own, coords) for out, own in zip(request.outs, each, strict=True)]
    results = []
    for index, (result, own) in enumerate(zip(request.run(inputs, outs), each, strict=True)):
        if index != form.row_output:
            results.append(_like(lead, xr.Variable(own, result), coords, ()))
        elif form.has_axis:
            results.append(_like(lead, xr.Variable(own, result), coords, along))
        elif (alpha := labelled.get(str(form.summed_to))) is not None:
            summed = xr.Variable(own, result).squeeze([d for d in dims if d not in alpha.dims])
            results.append(_like(alpha, summed.transpose(*alpha.dims), alpha.coords, ()))
        else:
            results.append(result)
    return results


def _numbered(axis: Any, own: tuple[Any, ...], dims: tuple[Any, ...]) -> Any:
    """A number counts among the first array's dimensions, which stay first."""
    if isinstance(axis, tuple | list):
        return tuple(_numbered(each, own, dims) for each in axis)
    if isinstance(axis, int | np.integer) and -len(own) <= axis < 0:
        return axis + len(own)
    if isinstance(axis, str) and axis not in dims:
        raise ValueError(f"axis is {axis!r}, but must be one of the dimensions {dims}")
    return dims.index(axis) if isinstance(axis, str) else axis


def _spread(array: Any, dims: tuple[Any, ...]) -> Any:
    if array.dims == dims:
        return array.data
    data = array.variable.transpose(*(dim for dim in dims if dim in array.dims)).data
    return data[tuple(slice(None) if dim in array.dims else None for dim in dims)]


def _target(out: Any, dims: tuple[Any, ...], coords: Any) -> Any:
    if not isinstance(out, xr.DataArray):
        return out
    for dim in out.indexes.keys() & coords.indexes.keys():
        if out.sizes.get(dim) != 1 and not out.indexes[dim].equals(coords.indexes[dim]):
            raise ValueError(f"out has other labels along {dim!r}, but must have the result's")
    return _spread(out, dims)


def _like(lead: Any, variable: Any, coords: Any, reduced: Any) -> Any:
    if reduced:
        coords = coords.to_dataset().drop_dims(reduced, errors="ignore").coords
    return xr.DataArray(variable, coords, name=lead.name, attrs=lead.attrs)
