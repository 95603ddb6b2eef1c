"""Run a form on device arrays."""

import math
from contextlib import ExitStack
from functools import lru_cache
from typing import Any, NamedTuple

from fastact.backends.common.binder import integer_axes
from fastact.backends.cuda import compiler, driver
from fastact.backends.cuda.blueprint import FORMATS, Blueprint
from fastact.backends.cuda.call import Call
from fastact.backends.cuda.launcher import Launcher
from fastact.backends.cuda.outline import Outliner
from fastact.backends.cuda.plan import Launch, Work, plan
from fastact.backends.cuda.views import SIZES, Layout, View
from fastact.expr.form import Form
from fastact.expr.program import Program, trace

CLUSTERS = {9: 8, 10: 8}  # by compute capability. Later and smaller GPUs may have room for fewer.


class Recipe(NamedTuple):
    """All that calls with the same layouts and device share."""

    results: list[Layout]
    program: Program
    launches: list[Launch]
    scratch_bytes: int
    launchers: list[Launcher]
    """Empty until it has run."""


class DeviceExecutor:
    def __init__(self, form: Form) -> None:
        self._form = form
        self._names = form.inputs + form.out_names
        self._outliner = Outliner(form)
        self._recipe = lru_cache(maxsize=256, typed=True)(self._make_recipe)
        self._kernels: dict[tuple[Blueprint, int], int] = {}

    def run(
        self, inputs: tuple[Any, ...], numbers: tuple[float, ...], outs: tuple[Any, ...], axis: Any
    ) -> list[Any]:
        """Each input and out is a device array or None. An input may be a 0-d NumPy array too."""
        call = Call(self._names, inputs + outs)
        if type(axis) is not int and axis is not None:
            axis = integer_axes(axis)  # as a key, (True,) would pass for (1,)
        recipe = self._recipe(call.layouts, axis, call.device)
        if numbers:
            self._outliner.check_numbers(numbers, recipe.program.format.bits // 8)
        with call:
            if call.overwrites_input(len(inputs), self._outliner):
                return self._run_through_copies(call, inputs, numbers, outs, axis)
            launchers = recipe.launchers or self._load(recipe, call.device)
            return call.queue(launchers, recipe.results, recipe.scratch_bytes, numbers)

    def _run_through_copies(
        self,
        call: Call,
        inputs: tuple[Any, ...],
        numbers: tuple[float, ...],
        outs: tuple[Any, ...],
        axis: Any,
    ) -> list[Any]:
        layouts = (*call.layouts[: len(inputs)], *[None] * len(outs))
        fresh = self._recipe(layouts, axis, call.device).results
        with ExitStack() as stack:

            def temporary(layout: Layout) -> View:
                memory = driver.temporary(layout.dense_bytes, call.device, call.stream)
                return View(stack.enter_context(memory), layout, call.device, call.stream)

            places = tuple(
                None if o is None else temporary(f) for o, f in zip(outs, fresh, strict=True)
            )
            return [
                result if out is None else _COPIER.run((result,), (), (out,), None)[0]
                for result, out in zip(self.run(inputs, numbers, places, axis), outs, strict=True)
            ]

    def _load(self, recipe: Recipe, device: int) -> list[Launcher]:
        capability, kind = driver.compute_capability(device), recipe.results[0].type
        if SIZES[kind] == 2 and capability < (8, 0):
            raise TypeError(
                f"{kind} needs compute capability 8.0, "
                f"but device {device} has {capability[0]}.{capability[1]}"
            )
        launchers = []
        for launch in recipe.launches:
            if (key := (launch.blueprint, device)) not in self._kernels:
                name, _, cubin = compiler.compile_kernel(recipe.program, key[0], capability)
                self._kernels[key] = driver.load(cubin, name)
            launchers.append(Launcher(self._kernels[key], launch))
        recipe.launchers[:] = launchers
        return launchers

    def _make_recipe(self, layouts: tuple[Layout | None, ...], axis: Any, device: int) -> Recipe:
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
        cluster = CLUSTERS.get(driver.compute_capability(device)[0], 1)
        launches = plan(Work.of(program, given, operands, offsets, axes, cluster))
        length = max((launch.scratch_length for launch in launches), default=0)
        return Recipe(results, program, launches, length * program.format.bits // 8, [])


_COPIER = DeviceExecutor(Form(lambda x: (x,), inputs=("x",)))
