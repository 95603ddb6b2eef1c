"""Cut a pass into stages at its seams. Each stage is one compiled loop, which many forms share."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from fastact.expr.graph import Expr, in_order
from fastact.expr.program import Pass


class Stage(NamedTuple):
    sources: list[Expr]
    results: list[Expr]
    single: Container[Expr] = ()
    """The sources that are one number, and not an array."""


class Stages(NamedTuple):
    per_row: list[Stage]
    """From the totals to what holds for a whole row. None, or one."""
    steps: list[Stage]
    """In no order: one for the longest of the seams that start alike, and one for the rest."""
    places: dict[Expr, tuple[int, int]]
    """For what they make: which step, and which of its results."""

    @property
    def all(self) -> list[Stage]:
        return [*self.per_row, *self.steps]


def stages_of(sweep: Pass, along: bool) -> Stages:
    """If `along`, each step runs on a piece of one row."""
    terms = [node.args[0] for node in sweep.reductions]
    given = {*sweep.loads, *sweep.per_row}
    needed = in_order([*sweep.stores.values(), *terms], given)
    seams = [node for node in needed if node.op == "seam" and node not in given]
    longest = {seam.args[0]: seam.args for seam in sorted(seams, key=lambda seam: len(seam.args))}
    steps = [_stage(results, [*given, *seams]) for results in longest.values()]
    numbers = {first: number for number, first in enumerate(longest)}
    places = {seam: (numbers[seam.args[0]], seam.detail) for seam in seams}
    rest = [*sweep.stores.values(), *(term for term in terms if term not in given)]
    if last := tuple(dict.fromkeys(node for node in rest if node not in places)):
        places |= {node: (len(steps), place) for place, node in enumerate(last)}
        steps.append(_stage(last, [*given, *seams]))
    per_row = [_stage(sweep.per_row, sweep.totals)] if sweep.per_row else []
    single = sweep.per_row if along else ()
    return Stages(per_row, [step._replace(single=single) for step in steps], places)


def in_one_stage(sweep: Pass) -> Stages:
    """An element-wise pass with no cuts, which needs no buffers and reads all arrays at once."""
    results = list(sweep.stores.values())
    places = {node: (0, place) for place, node in enumerate(results)}
    return Stages([], [_stage(results, sweep.loads)], places)


def _stage(results: Sequence[Expr], given: Iterable[Expr]) -> Stage:
    known = set(given)
    return Stage([node for node in in_order(results, known) if node in known], list(results))
