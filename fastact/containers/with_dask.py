"""Dask's arrays: the same call, on each block, when it is computed."""

import math
from functools import partial
from operator import getitem
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np

from fastact.containers.request import Request


def adapt(request: Request) -> list[Any]:
    if any(out is not None for out in request.outs):
        raise TypeError("out was given with a Dask array, but a lazy result has nowhere to go yet")
    form = request.form
    given = {name: array for name, array in request.inputs.items() if array is not None}
    arrays = {name: _lazy(array) for name, array in given.items()}
    ndim = max(map(len, request.shapes().values()))
    everywhere, along = tuple(range(ndim)), request.row_axes(ndim)
    rows = everywhere if form.keepdims else tuple(i for i in everywhere if i not in along)
    places = {
        k: (rows if k in form.per_row else everywhere)[::-1][: a.ndim][::-1]
        for k, a in arrays.items()
    }
    if form.has_axis:
        arrays = {name: _whole_rows(a, places[name], along) for name, a in arrays.items()}

    task = partial(_block, request.again, [*request.inputs], [*arrays], form.outputs, request.axis)
    # Bad input is refused now, by a call on one element of each.
    samples = task(
        *(np.zeros_like(array._meta, shape=(1,) * array.ndim) for array in arrays.values())
    )
    _check_shapes(arrays, places)
    # The name is new each time, because a function that is redefined keeps its own.
    name = f"fastact-{uuid4().hex}"
    pairs = [part for key, array in arrays.items() for part in (array, places[key])]
    blocks = da.blockwise(task, everywhere, *pairs, meta=np.empty((0,) * ndim, object), name=name)

    results = []
    for index, sample in enumerate(samples):
        meta = np.empty_like(sample, shape=(0,) * ndim)
        if index != form.row_output:
            results.append(blocks.map_blocks(getitem, index, meta=meta))
            continue
        chunks = [(1,) * len(c) if axis in along else c for axis, c in enumerate(blocks.chunks)]
        gaps = range(ndim - np.ndim(sample)) if form.summed_to else () if form.keepdims else along
        parts = blocks.map_blocks(_with_axes, index, tuple(gaps), chunks=chunks, meta=meta)
        if form.summed_to:
            parts = parts.sum(along, float, keepdims=True).astype(sample.dtype)
        results.append(parts.squeeze(tuple(gaps)))
    return results


def _lazy(array: Any) -> Any:
    return (
        da.from_array(array, asarray=False) if isinstance(array, np.ndarray) else da.asarray(array)
    )


def _check_shapes(arrays: dict[str, Any], places: dict[str, tuple[int, ...]]) -> None:
    lengths: dict[int, int] = {}
    for name, array in arrays.items():
        for axis, length in zip(places[name], array.shape, strict=False):
            if (
                length != 1
                and not math.isnan(length)
                and lengths.setdefault(axis, length) != length
            ):
                shapes = ", ".join(f"{key} {each.shape}" for key, each in arrays.items())
                raise ValueError(f"the shapes {shapes} must broadcast together, but do not")


def _whole_rows(array: Any, place: tuple[int, ...], along: tuple[int, ...]) -> Any:
    own = [index for index, axis in enumerate(place) if axis in along]
    if math.prod(array.numblocks[index] for index in own) == 1:
        return array
    others = {} if math.isnan(array.size) else dict.fromkeys(range(array.ndim), "auto")
    return array.rechunk(others | dict.fromkeys(own, -1))


def _block(
    again: Any, names: list[str], given: list[str], outputs: int, axis: Any, *blocks: Any
) -> Any:
    inputs = dict.fromkeys(names) | dict(zip(given, blocks, strict=True))
    results = again(tuple(inputs.values()), None, axis)
    return results if outputs > 1 else (results,)


def _with_axes(results: tuple[Any, ...], index: int, gaps: tuple[int, ...]) -> Any:
    return np.expand_dims(results[index], gaps)
