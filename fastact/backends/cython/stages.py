"""Cut a pass into stages at its seams. Each stage is one compiled loop, which many forms share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fastact.expr.graph import Expr, in_order
from fastact.expr.program import Pass


class Stage(NamedTuple):
    sources: list[Expr]
    results: list[Expr]


class Stages(NamedTuple):
    per_row: list[Stage]
    """From the totals to what holds for a whole row. None, or one."""
    seams: dict[Expr, Stage]
    last: Stage
    """Gives what the pass stores, and then the terms of its reductions."""

    @property
    def all(self) -> list[Stage]:
        return [*self.per_row, *self.seams.values(), self.last]


def stages_of(sweep: Pass) -> Stages:
    roots = [*sweep.stores.values(), *(node.args[0] for node in sweep.reductions)]
    given = {*sweep.loads, *sweep.per_row}
    seams = [node for node in in_order(roots, given) if node.op == "seam" and node not in given]
    given.update(seams)
    return Stages(
        [_stage(sweep.per_row, sweep.totals)] if sweep.per_row else [],
        {seam: _stage(seam.args, given) for seam in seams},
        _stage(roots, given),
    )


def _stage(results: Sequence[Expr], given: Iterable[Expr]) -> Stage:
    known = set(given)
    return Stage([node for node in in_order(results, known) if node in known], list(results))
