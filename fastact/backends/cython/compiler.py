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
from fastact.backends.cython.source import ROUTINES, loop_of
from fastact.backends.cython.stages import Stage, Stages, in_one_stage, stages_of
from fastact.backends.cython.steps import Step, in_few_slots, just_in_time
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
    return True


def compile_kernel(program: Program, across: bool, halves: Mapping[int, str]) -> Runner:
    sweeps = [_describe(program, sweep, not across, halves) for sweep in program.passes]
    routines = (_built()[name] for name in ROUTINES)
    return Runner(program.format.bits // 8, across, sweeps, *routines)


def _describe(
    program: Program, sweep: Pass, along: bool, halves: Mapping[int, str]
) -> dict[str, Any]:
    """Every array in the pass gets a slot. See `Sweep` in script.pxd."""
    stages, new = _stages(program, sweep, along), count()
    totals = {node: next(new) for node in sweep.totals}
    per_row = {node: next(new) for node in sweep.per_row}
    given = {node: next(new) for node in (*sweep.per_row, *sweep.loads)}
    targets = [[next(new) for _ in stage.results] for stage in stages.steps]
    made = {node: targets[stage][place] for node, (stage, place) in stages.places.items()}
    slots = made | given
    as_arrays = {node.args[0] for node in sweep.reductions}  # and what a chain of primitives reads

    def steps(stage: Stage, sources: dict[Expr, int], targets: list[int]) -> list[Step]:
        own = [*(sources[node] for node in stage.sources), *targets]
        if address := _built().get(loop_of(stage, program.numbers).name):
            return [Step(address, own, scaled_by=_scaled_by(stage, sweep, program))]
        as_arrays.update(stage.sources)
        return [_step(link, program) for link in chain(stage, own, new)]

    def reduction(node: Expr) -> int:
        return program.reductions.index(node.args[0] if node.op == "remainder" else node)

    each = [steps(stage, slots, own) for stage, own in zip(stages.steps, targets, strict=True)]
    runs = {
        "row_steps": [s for st in stages.per_row for s in steps(st, totals, [*per_row.values()])],
        "steps": just_in_time(each, targets),
    }
    links: dict[str, list[Any]] = {
        "totals": [(s, reduction(n), n.op == "remainder") for n, s in totals.items()],
        "loads": [(slots[n], i, n.op == "mask", halves.get(i)) for n, i in sweep.loads.items()],
        "spreads": [(slots[node], slot, node not in as_arrays) for node, slot in per_row.items()],
        "stores": [(made[node], i, 0, halves.get(i)) for i, node in sweep.stores.items()],
        "terms": [(slots[n.args[0]], reduction(n), n.op == "row_max") for n in sweep.reductions],
    }
    return in_few_slots(runs, links, first=[*totals.values(), *per_row.values()])


def _stages(program: Program, sweep: Pass, along: bool) -> Stages:
    if not program.reductions:
        whole = in_one_stage(sweep)
        if loop_of(whole.steps[0], program.numbers).name in _built():
            return whole
    return stages_of(sweep, along)


def _built() -> dict[str, int]:
    built: dict[str, int] = import_module(f"{__package__}.loops_{instruction_set()}").ADDRESSES
    return built


def _step(link: Link, program: Program) -> Step:
    address, scalar = _built()[loop_of(link.stage, link.stage.results).name], link.scalar
    if scalar is not None and scalar.op == "constant":
        return Step(address, link.slots, number=-1, constant=scalar.detail)
    return Step(address, link.slots, 0 if scalar is None else program.numbers.index(scalar))


def _scaled_by(stage: Stage, sweep: Pass, program: Program) -> int:
    """Which number makes the stage needless when it is 1, or -1. A stored result must be made."""
    product, *others = stage.results
    is_stored = any(product in (node, *node.args) for node in sweep.stores.values())
    if others or is_stored or not product.scaling or product.scaling[0] not in stage.sources:
        return -1
    return program.numbers.index(product.scaling[1])
