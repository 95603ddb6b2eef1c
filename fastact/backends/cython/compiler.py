"""Put a program's kernel together from the loops that were built."""

import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from itertools import count
from typing import Any

from numpy._core._multiarray_umath import __cpu_features__

from fastact.backends.cython.primitives import Link, chain
from fastact.backends.cython.runner import Runner
from fastact.backends.cython.source import loop_of
from fastact.backends.cython.stages import Stage, stages_of
from fastact.backends.cython.targets import TARGETS
from fastact.expr.graph import Expr
from fastact.expr.program import Pass, Program


@cache
def instruction_set() -> str:
    """The best that NumPy finds in this CPU, unless FASTACT_INSTRUCTION_SET names a lesser one."""
    usable = [name for name, t in TARGETS.items() if all(map(__cpu_features__.get, t.needs))]
    wanted = os.environ.get("FASTACT_INSTRUCTION_SET") or usable[0]
    if wanted not in usable:
        raise ValueError(f"FASTACT_INSTRUCTION_SET is {wanted!r}, but must be one of {usable}")
    return wanted


def converts(half: str) -> bool:
    """Loops for each type would swamp the build, so the executor converts."""
    return False


def compile_kernel(program: Program, across: bool, halves: Mapping[int, str]) -> Runner:
    sweeps = [_describe(program, sweep, not across) for sweep in program.passes]
    return Runner(program.format.bits // 8, across, sweeps, _built()["take"])


def _describe(program: Program, sweep: Pass, along: bool) -> dict[str, Any]:
    """Every array in the pass gets a slot. See `Sweep` in runner.pyx."""
    stages, new = stages_of(sweep, along), count()
    totals = {node: next(new) for node in sweep.totals}
    per_row = {node: next(new) for node in sweep.per_row}
    given = {node: next(new) for node in (*sweep.per_row, *sweep.loads)}
    targets = [[next(new) for _ in stage.results] for stage in stages.steps]
    made = {node: targets[stage][place] for node, (stage, place) in stages.places.items()}
    slots = made | given
    as_arrays = {node.args[0] for node in sweep.reductions}  # and what a chain of primitives reads

    def steps(stage: Stage, sources: dict[Expr, int], targets: list[int]) -> list[tuple[Any, ...]]:
        own = [*(sources[node] for node in stage.sources), *targets]
        if address := _built().get(loop_of(stage, program.numbers).name):
            return [(address, 0, 0.0, *own)]
        as_arrays.update(stage.sources)
        return [_step(link, program) for link in chain(stage, own, new)]

    def reduction(node: Expr) -> int:
        return program.reductions.index(node.args[0] if node.op == "remainder" else node)

    all_steps = [s for i, stage in enumerate(stages.steps) for s in steps(stage, slots, targets[i])]
    return {
        "totals": [(s, reduction(n), n.op == "remainder") for n, s in totals.items()],
        "row_steps": [s for st in stages.per_row for s in steps(st, totals, [*per_row.values()])],
        "loads": [(slots[n], operand, n.op == "mask") for n, operand in sweep.loads.items()],
        "steps": all_steps,
        "spreads": [(slots[node], slot, node not in as_arrays) for node, slot in per_row.items()],
        "stores": [(made[node], operand, 0) for operand, node in sweep.stores.items()],
        "terms": [(slots[n.args[0]], reduction(n), n.op == "row_max") for n in sweep.reductions],
        "slots": next(new),
    }


def _built() -> dict[str, int]:
    built: dict[str, int] = import_module(f"{__package__}.loops_{instruction_set()}").ADDRESSES
    return built


def _step(link: Link, program: Program) -> tuple[Any, ...]:
    """A loop's address, which number it reads or -1 for the constant that follows, and slots."""
    address, scalar = _built()[loop_of(link.stage, link.stage.results).name], link.scalar
    if scalar is not None and scalar.op == "constant":
        return address, -1, scalar.detail, *link.slots
    return address, 0 if scalar is None else program.numbers.index(scalar), 0.0, *link.slots
