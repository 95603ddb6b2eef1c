"""Run a form on device arrays."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fastact.backends.cuda import compiler, driver
from fastact.backends.cuda.blueprint import FORMATS, Blueprint
from fastact.backends.cuda.libraries import Library, library_of, type_name
from fastact.backends.cuda.outline import Outliner, overwrites_input
from fastact.backends.cuda.plan import Launch, Work, plan
from fastact.backends.cuda.views import SIZES, Layout, View
from fastact.expr.form import Form
from fastact.expr.program import Program, trace


class Place(NamedTuple):
    """Where a call runs."""

    library: Library
    device: int
    stream: int
    other_streams: set[int]


class Recipe(NamedTuple):
    """All that calls with the same layouts share."""

    results: list[Layout]
    program: Program
    launches: list[Launch]
    scratch: Layout | None


class DeviceExecutor:
    def __init__(self, form: Form) -> None:
        self._form = form
        self._names = (*form.inputs, *["out"] * form.outputs)
        self._outliner = Outliner(form)
        self._recipe = lru_cache(maxsize=256, typed=True)(self._make_recipe)
        self._kernels: dict[tuple[Blueprint, int], tuple[Any, tuple[type, ...]]] = {}

    def run(
        self, inputs: Sequence[Any], numbers: tuple[float, ...], outs: Sequence[Any], axis: Any
    ) -> list[Any]:
        """Each input and out is a device array or None. An input may be a 0-d NumPy array too."""
        arrays = (*inputs, *outs)
        views = list(map(_view, self._names, arrays))
        place = _place(self._names, arrays, views)
        layouts = tuple([view and view.layout for view in views])
        recipe = self._recipe(layouts, tuple(axis) if isinstance(axis, list) else axis)
        self._outliner.check_numbers(numbers, recipe.program.format.bits // 8)
        sources, targets = views[: len(inputs)], views[len(inputs) :]
        if any(targets) and overwrites_input(_in_memory(sources), _in_memory(targets)):
            results = self.run(inputs, numbers, [None] * len(outs), axis)
            return [
                result if out is None else _COPIER.run([result], (), [out], None)[0]
                for result, out in zip(results, outs, strict=True)
            ]

        results, addresses = list(outs), [view.address for view in sources if view]
        driver.enter(place.device)
        try:
            for index, view in enumerate(targets):
                if view:
                    library_of(type(outs[index])).mark_written(outs[index])
                    addresses.append(view.address)
                else:
                    results[index], address = _empty(place, recipe.results[index])
                    addresses.append(address)
            for stream in place.other_streams:
                driver.order(stream, place.stream)
            self._launch(recipe, place, addresses, numbers)
            for stream in place.other_streams:
                driver.order(place.stream, stream)
        finally:
            driver.leave()
        return results

    def _launch(
        self, recipe: Recipe, place: Place, addresses: list[Any], numbers: tuple[float, ...]
    ) -> None:
        # Allocators free in stream order, so the scratch array need not outlive this call.
        _kept, scratch = _empty(place, recipe.scratch) if recipe.scratch else (None, 0)
        for blueprint, grid, offsets, integers, _ in recipe.launches:
            key = blueprint, place.device
            kernel, types = self._kernels.get(key) or self._load(recipe.program, *key)
            starts = [a + o if o else a for a, o in zip(addresses, offsets, strict=True)]
            values = (*starts, scratch, *numbers, *integers)
            driver.launch(kernel, grid, blueprint.threads, place.stream, values, types)

    def _load(
        self, program: Program, blueprint: Blueprint, device: int
    ) -> tuple[Any, tuple[type, ...]]:
        capability = driver.compute_capability(device)
        if blueprint.operands[-1].size == 2 and capability < (8, 0):
            raise TypeError(
                f"{blueprint.operands[-1].type} needs compute capability 8.0, "
                f"but device {device} has {capability[0]}.{capability[1]}"
            )
        name, _, cubin = compiler.compile_kernel(program, blueprint, capability)
        loaded = driver.load(cubin, name), blueprint.argument_types(len(program.numbers))
        return self._kernels.setdefault((blueprint, device), loaded)

    def _make_recipe(self, layouts: tuple[Layout | None, ...], axis: Any) -> Recipe:
        for name, layout in zip(self._names, layouts, strict=True):
            if layout and math.gcd(layout.misalignment or 0, *layout.strides) % SIZES[layout.type]:
                raise ValueError(f"{name} is unaligned, but a device can only read whole items")
        inputs, outs = layouts[: -self._form.outputs], layouts[-self._form.outputs :]
        kind, shapes, axes, offsets = self._outliner.outline(inputs, outs, axis)
        results = [
            out or Layout(shape, strides, kind, 0)
            for out, (shape, strides) in zip(outs, shapes, strict=True)
        ]
        given = tuple(name for name, layout in zip(self._names, inputs, strict=False) if layout)
        # Parking would round to a half type, and costs more memory traffic than it saves.
        program = trace(self._form, FORMATS[kind], given, may_park=False)
        operands = [layout for layout in (*inputs, *results) if layout]
        launches = plan(Work.of(program, given, operands, offsets, axes))
        length = max((launch.scratch_length for launch in launches), default=0)
        working = program.format.name
        scratch = Layout((length,), (SIZES[working],), working, 0) if length else None
        return Recipe(results, program, launches, scratch)


_COPIER = DeviceExecutor(Form(lambda x: (x,), inputs=("x",)))


def _view(name: str, array: Any) -> View | None:
    if array is None:
        return None
    if type(array) is np.ndarray:
        layout = Layout((), (), type_name(name, array.dtype.newbyteorder("=")), None)
        return View(float(array), layout, None, None)
    return library_of(type(array)).view(name, array)


def _in_memory(views: Sequence[View | None]) -> list[View]:
    return [view for view in views if view and view.layout.misalignment is not None]


def _place(names: Sequence[str], arrays: Sequence[Any], views: Sequence[View | None]) -> Place:
    """The first device array's library and stream. Work on the others' streams is ordered."""
    library = device = first = None
    streams = []
    for name, array, view in zip(names, arrays, views, strict=True):
        if view is None or view.layout.misalignment is None:
            continue
        library = library or library_of(type(array))
        if view.stream is not None:
            streams.append(view.stream or driver.LEGACY_STREAM)
        if device is None:
            device, first = view.device, name
        elif view.device not in (None, device):
            raise ValueError(
                f"{name} is on device {view.device}, but must be on device {device} with {first}"
            )
    assert library is not None
    stream = streams[0] if streams else driver.LEGACY_STREAM
    return Place(library, device or 0, stream, set(streams) - {stream})


def _empty(place: Place, layout: Layout) -> tuple[Any, int]:
    return place.library.empty(layout, place.device, place.stream)
