"""Trace a form, and cut its graph into passes at the row reductions."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from fastact.expr.form import Form
from fastact.expr.formats import Format
from fastact.expr.graph import CONDITIONS, Expr, in_order

REDUCTIONS = ("row_max", "row_sum")


class Pass(NamedTuple):
    """One sweep over a row. Operands are numbered: the given inputs, then the outputs."""

    loads: dict[Expr, int]
    totals: list[Expr]
    """The reductions it needs from earlier passes, and their remainders."""
    per_row: list[Expr]
    """What it derives from them that holds for a whole row."""
    stores: dict[int, Expr]
    reductions: list[Expr]
    once_per_row: bool

    @property
    def roots(self) -> list[Expr]:
        """What it stores, and its reductions' terms."""
        return [*self.stores.values(), *(node.args[0] for node in self.reductions)]

    @property
    def steps(self) -> int:
        """About how many instructions each element takes."""
        return sum(node.op != "seam" for node in self._own_nodes())

    @property
    def longest_chain(self) -> int:
        """How many of the steps must come one after another."""
        lengths: dict[Expr, int] = {}
        for node in self._own_nodes():
            lengths[node] = (node.op != "seam") + max(lengths.get(a, 0) for a in node.usual_args)
        return max(lengths.values(), default=0)

    def _own_nodes(self) -> list[Expr]:
        """What is computed for each element, in order."""
        known = {*self.loads, *self.per_row}
        nodes = in_order(self.roots, known, lean=True)
        own = _built_on(self.loads, nodes, known) - known
        return [node for node in nodes if node in own]


class Program(NamedTuple):
    """What a back end compiles. An element-wise program is one pass with no reductions."""

    format: Format
    numbers: list[Expr]
    reductions: list[Expr]
    passes: list[Pass]

    @property
    def is_light(self) -> bool:
        """Whether every pass is so short that it waits for memory, and not for its arithmetic."""
        return all(each.once_per_row or each.steps < 15 for each in self.passes)


def trace(form: Form, format: Format, given: Sequence[str], may_park: bool = True) -> Program:
    """The program of a form, called with these of its inputs. Unparked values are recomputed."""
    kinds = dict.fromkeys(form.masks, "mask") | dict.fromkeys(form.indices, "index")
    inputs = {name: Expr(kinds.get(name, "input"), format) for name in given}
    numbers = {number.name: Expr("number", format, detail=number) for number in form.numbers}
    results = form.formula(**(dict.fromkeys(form.inputs) | inputs), **numbers)
    outputs = dict(enumerate(results, start=len(inputs)))
    row_operands = [] if form.row_output is None else [len(inputs) + form.row_output]
    row_outputs = {operand: outputs.pop(operand) for operand in row_operands}

    nodes = in_order(results)
    ready: dict[Expr, int] = {}  # the first pass in which each node can be computed
    for node in nodes:
        ready[node] = max((ready[arg] for arg in node.args), default=0) + (node.op in REDUCTIONS)
    reductions = [node for node in nodes if node.op in REDUCTIONS]
    last = max(ready[node] for node in [*outputs.values(), *(r.args[0] for r in reductions)])

    in_memory = {node: operand for operand, node in enumerate(inputs.values())}
    # These are never the memory that a value is parked in.
    intact = (*kinds, *form.per_row, *form.reread)
    safe = {inputs[name]: i for i, name in enumerate(given) if name in intact}
    parkable = {node for node in nodes if may_park and outputs and node.op == "parked"}
    passes = []
    for index in range(last + 1):
        parking = [node for node in nodes if node in parkable and ready[node] == index < last]
        # Outputs wait for the last pass, because one of them may be an input's memory.
        stores = outputs if index == last else {min(outputs): node for node in parking}
        due = [node for node in reductions if ready[node] == index + 1]
        passes.append(_sweep(in_memory, reductions, stores, due))
        if parking:
            in_memory = safe | {parking[0]: min(outputs)}
    if row_outputs:
        passes.append(_sweep(safe, reductions, row_outputs, [], once_per_row=True))
    return Program(format, list(numbers.values()), reductions, passes)


def _sweep(
    in_memory: dict[Expr, int],
    totals: Iterable[Expr],
    stores: dict[int, Expr],
    reductions: list[Expr],
    once_per_row: bool = False,
) -> Pass:
    roots = [*stores.values(), *(node.args[0] for node in reductions)]
    leaves = {*in_memory, *totals}
    needed = in_order(roots, leaves)
    loads = {node: in_memory[node] for node in needed if node in in_memory or node.op == "input"}
    earlier = [node for node in needed if node.op in (*REDUCTIONS, "remainder")]
    own, shared = (_built_on(sources, needed, leaves) for sources in (loads, earlier))
    steady = {node for node in shared - own if node.op not in CONDITIONS}
    per_row = [node for node in in_order(roots, leaves | steady) if node in steady]
    return Pass(loads, earlier, per_row, stores, reductions, once_per_row)


def _built_on(sources: Iterable[Expr], nodes: list[Expr], leaves: Container[Expr]) -> set[Expr]:
    """The sources, and those of the nodes that need them, looking no further than `leaves`."""
    found = set(sources)
    for node in nodes:
        if node not in leaves and not found.isdisjoint(node.args):
            found.add(node)
    return found
