"""Run a form on device arrays."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from operator import add
from typing import Any, NamedTuple

from fastact.backends.common.binder import integer_axes
from fastact.backends.cuda import compiler, driver
from fastact.backends.cuda.blueprint import FORMATS, Blueprint
from fastact.backends.cuda.call import Call
from fastact.backends.cuda.outline import Outliner
from fastact.backends.cuda.plan import Launch, Work, plan
from fastact.backends.cuda.views import SIZES, Layout, View
from fastact.expr.form import Form
from fastact.expr.program import Program, trace

Loaded = tuple[Any, tuple[type, ...]]
"""A kernel, and the types of its arguments."""


class Recipe(NamedTuple):
    """All that calls with the same layouts share."""

    results: list[Layout]
    program: Program
    launches: list[Launch]
    scratch_bytes: int
    kernels: dict[int, list[Loaded]]
    """For each device, the kernel of each launch."""


class DeviceExecutor:
    def __init__(self, form: Form) -> None:
        self._form = form
        self._names = form.inputs + form.out_names
        self._outliner = Outliner(form)
        self._recipe = lru_cache(maxsize=256, typed=True)(self._make_recipe)
        self._kernels: dict[tuple[Blueprint, int], Loaded] = {}

    def run(
        self, inputs: Sequence[Any], numbers: tuple[float, ...], outs: Sequence[Any], axis: Any
    ) -> list[Any]:
        """Each input and out is a device array or None. An input may be a 0-d NumPy array too."""
        call = Call(self._names, (*inputs, *outs))
        if type(axis) is not int and axis is not None:
            axis = integer_axes(axis)  # as a key, (True,) would pass for (1,)
        recipe = self._recipe(call.layouts, axis)
        if numbers:
            self._outliner.check_numbers(numbers, recipe.program.format.bits // 8)
        through_copies = call.overwrites_input(len(inputs), self._outliner)
        driver.enter(call.device)
        try:
            if through_copies:
                return self._run_through_copies(call, inputs, numbers, outs, axis)
            kernels = recipe.kernels.get(call.device) or self._load(recipe, call.device)
            results, addresses = call.complete(recipe.results)
            for stream in call.other_streams:
                driver.order(stream, call.stream)
            if recipe.scratch_bytes:
                with driver.temporary(recipe.scratch_bytes, call.stream) as scratch:
                    _launch(recipe, kernels, call.stream, addresses, (scratch, *numbers))
            else:
                _launch(recipe, kernels, call.stream, addresses, (0, *numbers))
            for stream in call.other_streams:
                driver.order(call.stream, stream)
        finally:
            driver.leave()
        return results

    def _run_through_copies(
        self,
        call: Call,
        inputs: Sequence[Any],
        numbers: tuple[float, ...],
        outs: Sequence[Any],
        axis: Any,
    ) -> list[Any]:
        fresh = self._recipe((*call.layouts[: len(inputs)], *[None] * len(outs)), axis).results
        with ExitStack() as stack:

            def temporary(layout: Layout) -> View:
                address = stack.enter_context(driver.temporary(layout.dense_bytes, call.stream))
                return View(address, layout, call.device, call.stream)

            places = [None if o is None else temporary(f) for o, f in zip(outs, fresh, strict=True)]
            return [
                result if out is None else _COPIER.run([result], (), [out], None)[0]
                for result, out in zip(self.run(inputs, numbers, places, axis), outs, strict=True)
            ]

    def _load(self, recipe: Recipe, device: int) -> list[Loaded]:
        capability, kind = driver.compute_capability(device), recipe.results[0].type
        if SIZES[kind] == 2 and capability < (8, 0):
            raise TypeError(
                f"{kind} needs compute capability 8.0, "
                f"but device {device} has {capability[0]}.{capability[1]}"
            )
        blueprints = [launch.blueprint for launch in recipe.launches]
        for blueprint in blueprints:
            if (blueprint, device) not in self._kernels:
                name, _, cubin = compiler.compile_kernel(recipe.program, blueprint, capability)
                types = blueprint.argument_types(len(recipe.program.numbers))
                self._kernels[blueprint, device] = driver.load(cubin, name), types
        return recipe.kernels.setdefault(device, [self._kernels[b, device] for b in blueprints])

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
        return Recipe(results, program, launches, length * program.format.bits // 8, {})


def _launch(
    recipe: Recipe, kernels: list[Loaded], stream: int, addresses: list[Any], rest: tuple[Any, ...]
) -> None:
    for launch, (kernel, types) in zip(recipe.launches, kernels, strict=True):
        starts = map(add, addresses, launch.offsets) if any(launch.offsets) else addresses
        values = (*starts, *rest, *launch.integers)
        driver.launch(kernel, launch.grid, launch.blueprint.threads, stream, values, types)


_COPIER = DeviceExecutor(Form(lambda x: (x,), inputs=("x",)))
