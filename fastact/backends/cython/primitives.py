"""A stage that was not built, such as a user's, runs as a chain of loops of one primitive each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastact.backends.cython.stages import Stage
from fastact.expr.graph import CONDITIONS, Expr, apply, in_order, parked, where


class Link(NamedTuple):
    stage: Stage
    slots: list[int]
    scalar: Expr | None
    """The number or constant that the stage spreads over its result."""


def primitive_stage(node: Expr) -> Stage:
    """The stage that computes one node. Between stages a condition is 1 or 0."""
    if node.op == "mask":  # which comes in bytes
        return Stage([node], [where(node, 1, 0)])
    if not node.args:
        return Stage([], [Expr("number", node.format)])
    sources = [Expr("input", node.format) for _ in node.args]
    operands = [sources[0] > 0, *sources[1:]] if node.op == "where" else sources
    result = apply(node.op, *operands, detail=node.detail)
    return Stage(sources, [where(result, 1, 0) if node.op in CONDITIONS else result])


def chain(stage: Stage, slots: Sequence[int], spare: Iterator[int]) -> Iterator[Link]:
    """`slots` are those of the stage's sources and results. Every other value takes a spare one."""
    copies = [parked(result) for result in stage.results]
    places = dict(zip([*stage.sources, *copies], slots, strict=True))

    def place(node: Expr) -> Link:
        own = [*(places[arg] for arg in node.args), places.setdefault(node, next(spare))]
        return Link(primitive_stage(node), own, None if node.args else node)

    for mask in filter(lambda source: source.op == "mask", stage.sources):
        in_bytes, places[mask] = places[mask], next(spare)
        yield Link(primitive_stage(mask), [in_bytes, places[mask]], None)
    for node in in_order(copies, stage.sources):
        if node.args and node not in stage.sources:
            # A constant is spread just before its use, to hold no slot till then.
            yield from (place(arg) for arg in node.args if arg not in places)
            yield place(node)
