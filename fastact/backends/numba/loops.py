"""The loops that take one pass of a program over one tile."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.numba.tile import Operand, Tile
from fastact.backends.numba.totals import Parts, total_for
from fastact.backends.numba.vectors import I8, Values, Vectors
from fastact.expr.graph import Expr
from fastact.expr.program import Pass, Program

REGISTERS = 4


class Span(NamedTuple):
    """The columns that one step covers: whole registers, or one register under a mask."""

    starts: list[ir.Value]
    mask: ir.Value | None


Running = dict[Expr, list[list[ir.Value]]]
"""For each reduction and each of its accumulators, the variables that hold its parts."""


class Sweep:
    def __init__(self, vectors: Vectors, tile: Tile, program: Program, sweep: Pass) -> None:
        self.vectors, self.builder, self.tile = vectors, vectors.builder, tile
        self.sweep = sweep
        self.slots = {node: slot for slot, node in enumerate(program.reductions)}
        self.totals = {node: total_for(node, vectors) for node in program.reductions}
        indices = {*sweep.loads.values(), *sweep.stores}
        self.operands = {index: tile.operand(index) for index in indices}
        self.numbers = {
            node: vectors.splat(tile.number(index, vectors.scalar))
            for index, node in enumerate(program.numbers)
        }

    def along(self) -> None:
        """Each line of the tile is one row, or a piece of one."""
        with self.counting(self.tile.lines) as line:
            known = self.numbers | {node: self.recall(node, line, 1) for node in self.sweep.totals}
            running = self.start(accumulators=1)
            self.each_span(lambda span: self.step(line, span, [known] * len(span.starts), running))
            for node, (variables,) in running.items():
                self.record(node, line, self.totals[node].across_lanes(self.read(variables)))

    def across(self) -> None:
        """Each column of the tile is one row, or a piece of one, so each lane has its own."""

        def descend(span: Span) -> None:
            lanes, totals = self.vectors.lanes, self.sweep.totals
            known = [
                self.numbers | {node: self.recall(node, column, lanes) for node in totals}
                for column in span.starts
            ]
            running = self.start(accumulators=len(span.starts))
            with self.counting(self.tile.lines) as line:
                self.step(line, span, known, running)
            for node, accumulators in running.items():
                for column, variables in zip(span.starts, accumulators, strict=True):
                    self.record(node, column, self.read(variables))

        self.each_span(descend)

    @contextmanager
    def counting(
        self, stop: ir.Value, start: ir.Value | None = None, step: int = 1
    ) -> Iterator[ir.Value]:
        first = stop.type(0) if start is None else start
        with cgutils.for_range_slice(self.builder, first, stop, stop.type(step)) as (index, _):
            yield index

    def each_span(self, body: Callable[[Span], None]) -> None:
        builder, columns, lanes = self.builder, self.tile.columns, self.vectors.lanes
        block = lanes * REGISTERS
        whole = builder.sub(columns, builder.urem(columns, columns.type(block)))
        with self.counting(whole, step=block) as column:
            body(Span([builder.add(column, column.type(i)) for i in range(0, block, lanes)], None))
        with self.counting(columns, start=whole, step=lanes) as column:
            body(Span([column], self.vectors.first_lanes(builder.sub(columns, column))))

    def step(
        self, line: ir.Value, span: Span, known: list[dict[Expr, ir.Value]], running: Running
    ) -> None:
        values: Values = {node: [register[node] for register in known] for node in known[0]}
        for node, index in self.sweep.loads.items():
            values[node] = self.load(self.operands[index], line, span, node.op == "mask")
        roots = [*self.sweep.stores.values(), *(node.args[0] for node in running)]
        values = self.vectors.evaluate(roots, values, len(span.starts))
        for index, node in self.sweep.stores.items():
            start = self.operands[index].line(self.builder, line, self.vectors.scalar)
            for column, value in zip(span.starts, values[node], strict=True):
                self.vectors.store(self.builder.gep(start, [column]), value, span.mask)
        for node, accumulators in running.items():
            self.accumulate(node, accumulators, values[node.args[0]], span.mask)

    def load(self, operand: Operand, line: ir.Value, span: Span, is_mask: bool) -> list[ir.Value]:
        builder, vectors = self.builder, self.vectors
        vector = ir.VectorType(I8, vectors.lanes) if is_mask else vectors.type
        start = operand.line(builder, line, vector.element)
        variables = [cgutils.alloca_once(builder, vector) for _ in span.starts]
        # A branch that always goes the same way is cheaper than a kernel for each broadcast.
        with builder.if_else(operand.repeats, likely=False) as (repeated, contiguous):
            with repeated:
                self.write(variables, [vectors.splat(builder.load(start, align=1))] * len(variables))
            with contiguous:
                addresses = [builder.gep(start, [column]) for column in span.starts]
                self.write(variables, [vectors.load(at, vector, span.mask) for at in addresses])
        loaded = self.read(variables)
        return [builder.icmp_unsigned("!=", v, vector(0)) for v in loaded] if is_mask else loaded

    def start(self, accumulators: int) -> Running:
        return {
            node: [
                [cgutils.alloca_once_value(self.builder, part) for part in self.totals[node].empty]
                for _ in range(accumulators)
            ]
            for node in self.sweep.reductions
        }

    def accumulate(
        self,
        node: Expr,
        accumulators: list[list[ir.Value]],
        terms: list[ir.Value],
        mask: ir.Value | None,
    ) -> None:
        total = self.totals[node]
        if mask is not None:
            terms = [self.builder.select(mask, term, term.type(total.identity)) for term in terms]
        for index, variables in enumerate(accumulators):
            share = reduce(total.merge, map(total.of, terms[index :: len(accumulators)]))
            self.write(variables, total.merge(self.read(variables), share))

    def stored(self, node: Expr, row: ir.Value, count: int) -> list[ir.Value]:
        """Pointers to the parts of the totals of `count` rows."""
        return [
            self.tile.total(self.slots[node], index, row, ir.VectorType(part.type.element, count))
            for index, part in enumerate(self.totals[node].empty)
        ]

    def recall(self, node: Expr, row: ir.Value, count: int) -> ir.Value:
        parts = self.read(self.stored(node, row, count))
        if count == 1:
            parts = [self.vectors.shuffle(part, [0] * self.vectors.lanes) for part in parts]
        return self.totals[node].rounded(parts)

    def record(self, node: Expr, row: ir.Value, parts: Parts) -> None:
        pointers = self.stored(node, row, parts[0].type.count)
        with self.builder.if_else(self.tile.resumes) as (later_piece, first_piece):
            with later_piece:
                self.write(pointers, self.totals[node].merge(self.read(pointers), parts))
            with first_piece:
                self.write(pointers, parts)

    def read(self, pointers: list[ir.Value]) -> list[ir.Value]:
        return [self.builder.load(pointer, align=1) for pointer in pointers]

    def write(self, pointers: list[ir.Value], values: list[ir.Value]) -> None:
        for pointer, value in zip(pointers, values, strict=True):
            self.builder.store(value, pointer, align=1)
