"""The loops that take one pass of a program over one tile."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.control import Variables, counting
from fastact.backends.llvm.emitter import I8, I16, I32, Values, smaller
from fastact.backends.llvm.totals import PLAIN_TERMS, Parts
from fastact.backends.numba import halves
from fastact.backends.numba.tile import Operand, Tile
from fastact.backends.numba.totals import gathered, total_for
from fastact.backends.numba.vectors import Vectors, takes_a_branch
from fastact.expr.graph import Expr, in_order
from fastact.expr.program import Pass, Program

REGISTERS = 4  # in flight. 2 is 10% slower, and 6 spills the longer formulas.
TAIL_REGISTERS = 2  # one alone waits on its own latency, and takes as long
LONG_COPY = 4096
# How far to prefetch. Out of the cache, the first takes gelu from 0.65 to 0.95 of a copy's speed.
ELEMENTS_AHEAD, ROWS_AHEAD = 4096, 65536  # bytes
CACHE_LINE, PAGE = 64, 4096


class Span(NamedTuple):
    """The columns that one step covers: for each register, its first column and its mask."""

    starts: list[ir.Value]
    masks: list[ir.Value | None]
    escape: ir.Block | None = None
    """Where to go rather than take a branch: to a loop that does the step again, with branches."""


class Sweep:
    def __init__(self, vectors: Vectors, tile: Tile, program: Program, sweep: Pass) -> None:
        self.vectors, self.builder, self.tile, self.sweep = vectors, vectors.builder, tile, sweep
        self.slots = {node: slot for slot, node in enumerate(program.reductions)}
        self.totals = {node: total_for(node, vectors) for node in program.reductions}
        last = [each for each in program.passes if not each.once_per_row][-1]
        self.later_stores = [
            i for i in last.stores if i not in sweep.stores and not sweep.once_per_row
        ]
        used = [*sweep.loads.values(), *sweep.stores, *self.later_stores]
        self.operands = {i: tile.operand(i) for i in used}
        # Arithmetic passes a NaN's payload on or makes a short one, so a long one must be loaded.
        loads = (i for each in program.passes for i in each.loads.values())
        self.any_nan = not all(tile.operand(i).half for i in loads)
        self.half_inputs = {node for node, i in sweep.loads.items() if self.operands[i].half}
        self.numbers = {
            node: vectors.splat(tile.number(index, vectors.scalar))
            for index, node in enumerate(program.numbers)
        }

    def elementwise(self) -> None:
        builder, columns = self.builder, self.tile.columns
        is_short = builder.icmp_signed("<", columns, columns.type(ELEMENTS_AHEAD // 2))
        ahead = {  # a short line's successor may be anywhere
            index: builder.select(is_short, operand.line_stride, columns.type(ELEMENTS_AHEAD))
            for index, operand in self.operands.items()
        }
        branches = any(map(takes_a_branch, in_order(self.sweep.stores.values(), lean=True)))
        with counting(builder, self.tile.lines) as line:
            for span in self.spans(straight_first=branches):
                with builder.if_then(self.tile.streams):  # in the cache it would cost 10%
                    self.prefetch(line, span, ahead)
                self.step(line, span, _spread(self.numbers, span.starts))

    def copy(self) -> None:
        """The output is the input. In the L2 cache, the C library's copy is 25% faster."""
        builder, scalar = self.builder, self.vectors.scalar
        source, target = self.operands.values()
        count = self.tile.columns.type
        short = builder.icmp_signed("<", self.tile.columns, count(LONG_COPY))
        # On Zen 3 it is 10 times slower if the target is just past the source, within their pages.
        apart = builder.sub(*(builder.ptrtoint(end.data, count) for end in (target, source)))
        past = builder.urem(builder.sub(apart, count(1)), count(PAGE))
        stalls = builder.icmp_unsigned("<", past, count(CACHE_LINE - 1))
        is_unfit = builder.or_(builder.or_(short, stalls), source.repeats)
        with builder.if_else(is_unfit) as (by_registers, by_library):
            with by_registers:
                self.elementwise()
            with by_library, counting(builder, self.tile.lines) as line:
                pointers = (operand.line(builder, line, scalar) for operand in (target, source))
                size = 2 if target.half else self.vectors.format.bits // 8
                cgutils.raw_memmove(builder, *pointers, self.tile.columns, size)

    def along(self) -> None:
        """Each line of the tile is one row, or a piece of one.

        What is done once a row is done for a register's worth of rows at a time.
        """
        builder, vectors, lines = self.builder, self.vectors, self.tile.lines
        per_row, lanes = self.sweep.per_row, [I32(lane) for lane in range(vectors.lanes)]
        memos = Variables.new(builder, [vectors.type] * len(per_row))
        finished = {node: self.start(node, lanes) for node in self.sweep.reductions}
        # The long pass has time to spare for memory: the next tile's input, and its own output.
        is_long = per_row and finished and 0 in self.sweep.loads.values()
        ahead = {0: I32(ROWS_AHEAD)} | dict.fromkeys(self.later_stores, I32(0)) if is_long else {}
        is_in_place = any(operand in self.sweep.stores for operand in self.sweep.loads.values())
        with counting(builder, lines, step=vectors.lanes) as first:
            derived = self.recall([first])
            memos.write(derived[node][0] for node in per_row)
            count = smaller(builder, builder.sub(lines, first), lines.type(vectors.lanes))
            with counting(builder, count) as turn:
                lane = self.evens_then_odds(turn, count) if is_in_place else turn
                own = map(vectors.splat, memos.at(lane, vectors.scalar).read())
                known = self.numbers | dict(zip(per_row, own, strict=True))
                running = {node: self.start(node) for node in finished}
                line = builder.add(first, lane)
                for span in self.spans():
                    self.prefetch(line, span, ahead)
                    for node, terms in self.step(line, span, _spread(known, span.starts)).items():
                        self.add(node, running[node], terms)
                for node, accumulator in running.items():
                    finished[node].at(lane).write(accumulator.read())
            for node, rows in finished.items():
                by_row = [rows.at(lane).read() for lane in lanes]
                self.record(node, first, gathered(vectors, self.totals[node], by_row))

    def evens_then_odds(self, turn: ir.Value, count: ir.Value) -> ir.Value:
        """A masked store at a line's end would hold up a load of the next line for 24 cycles."""
        builder, even = self.builder, self.builder.add(turn, turn)
        odd = builder.sub(even, builder.or_(builder.sub(count, count.type(1)), count.type(1)))
        return builder.select(builder.icmp_signed("<", even, count), even, odd)

    def across(self) -> None:
        """Each column of the tile is one row, or a piece of one, so each lane has its own."""
        for span in self.spans():
            known = self.recall(span.starts)
            running = {n: [self.start(n) for _ in span.starts] for n in self.sweep.reductions}
            for batch in self.batches():
                recent = {node: self.start_plainly(node, len(span.starts)) for node in running}
                with batch as line:
                    for node, terms in self.step(line, span, known).items():
                        combine = self.totals[node].combine
                        recent[node].write(map(combine, recent[node].read(), terms))
                for node, accumulators in running.items():
                    for accumulator, term in zip(accumulators, recent[node].read(), strict=True):
                        self.add(node, accumulator, [term])
            for node, accumulators in running.items():
                for column, accumulator in zip(span.starts, accumulators, strict=True):
                    self.record(node, column, accumulator.read())

    def merge(self) -> None:
        """Each line of the tile is one row."""
        tile = self.tile
        with counting(self.builder, tile.lines, step=self.vectors.lanes) as row:
            for node in self.sweep.reductions:
                running, later = (self.stored(at, node, row) for at in (tile.running, tile.merging))
                running.write(self.totals[node].merge(running.read(), later.read()))

    def batches(self) -> Iterator[AbstractContextManager[ir.Value]]:
        """Yields a loop over a few lines, inside a loop that so covers them all."""
        builder, lines, size = self.builder, self.tile.lines, self.tile.lines.type(PLAIN_TERMS)
        # Three equal terms would round, so the first batch takes one line where three are over.
        is_three = builder.icmp_signed("==", builder.urem(lines, size), lines.type(3))
        start = builder.select(is_three, lines.type(1 - PLAIN_TERMS), lines.type(0))
        with counting(builder, lines, start, PLAIN_TERMS) as first:
            stop = smaller(builder, builder.add(first, size), lines)
            is_before = cgutils.is_neg_int(builder, first)
            yield counting(builder, stop, builder.select(is_before, lines.type(0), first))

    def spans(self, straight_first: bool = False) -> Iterator[Span]:
        """Yields inside the loop over whole registers, and then inside that over the rest.

        If `straight_first`, a loop before them goes as far as it can without taking a branch.
        Branches that come back keep values alive, which costs softplus 30%.
        """
        builder, columns, lanes = self.builder, self.tile.columns, self.vectors.lanes

        def starts(column: ir.Value, count: int) -> list[ir.Value]:
            return [builder.add(column, column.type(i * lanes)) for i in range(count)]

        whole = builder.sub(columns, builder.urem(columns, columns.type(REGISTERS * lanes)))
        reached = cgutils.alloca_once_value(builder, columns.type(0))
        if straight_first:
            escape = builder.append_basic_block()
            with counting(builder, whole, step=REGISTERS * lanes) as column:
                yield Span(starts(column, REGISTERS), [None] * REGISTERS, escape)
                builder.store(builder.add(column, column.type(REGISTERS * lanes)), reached)
            builder.branch(escape)
            builder.position_at_end(escape)
        with counting(builder, whole, builder.load(reached), REGISTERS * lanes) as column:
            yield Span(starts(column, REGISTERS), [None] * REGISTERS)
        with counting(builder, columns, start=whole, step=TAIL_REGISTERS * lanes) as column:
            tail = starts(column, TAIL_REGISTERS)
            yield Span(tail, [self.vectors.first_lanes(builder.sub(columns, i)) for i in tail])

    def step(self, line: ir.Value, span: Span, known: Values) -> Values:
        """Load, compute and store. Returns each reduction's terms."""
        builder, vectors, reductions = self.builder, self.vectors, self.sweep.reductions
        loaded = {
            node: self.load(self.operands[index], line, span, is_mask=node.op == "mask")
            for node, index in self.sweep.loads.items()
        }
        roots = [*self.sweep.stores.values(), *(node.args[0] for node in reductions)]
        with vectors.escaping_to(span.escape):
            values = vectors.evaluate(roots, known | loaded, len(span.starts))
        for index, node in self.sweep.stores.items():
            operand, stored = self.operands[index], values[node]
            start = operand.line(builder, line, I16 if operand.half else vectors.scalar)
            if operand.half == "bfloat16" and not halves.needs_rounding(
                node, self.half_inputs, skips_rare=span.escape is not None
            ):
                stored = halves.high_halves(vectors, stored)
            elif operand.half:
                stored = halves.narrowed(vectors, stored, operand.half, self.any_nan)
            for column, mask, value in zip(span.starts, span.masks, stored, strict=True):
                vectors.store(builder.gep(start, [column]), value, mask)

        def terms(node: Expr) -> Iterator[ir.Value]:
            nothing = vectors.type(self.totals[node].identity)
            for mask, term in zip(span.masks, values[node.args[0]], strict=True):
                yield term if mask is None else builder.select(mask, term, nothing)

        return {node: list(terms(node)) for node in reductions}

    def add(self, node: Expr, accumulator: Variables, terms: list[ir.Value]) -> None:
        total = self.totals[node]
        accumulator.write(total.merge(accumulator.read(), total.of(terms)))

    def load(self, operand: Operand, line: ir.Value, span: Span, is_mask: bool) -> list[ir.Value]:
        builder, vectors = self.builder, self.vectors
        element = I8 if is_mask else I16 if operand.half else vectors.scalar
        start, vector = operand.line(builder, line, element), ir.VectorType(element, vectors.lanes)

        def converted(stored: ir.Value) -> ir.Value:
            return halves.widened(vectors, stored, operand.half) if operand.half else stored

        registers = Variables.new(builder, [vector if is_mask else vectors.type] * len(span.starts))
        # A branch that always goes the same way is cheaper than a kernel for each broadcast.
        with builder.if_else(operand.repeats) as (repeated, contiguous):
            with repeated:
                value = converted(vectors.splat(builder.load(start, align=1)))
                registers.write([value] * len(span.starts))
            with contiguous:
                registers.write(
                    converted(vectors.load(builder.gep(start, [column]), vector, mask))
                    for column, mask in zip(span.starts, span.masks, strict=True)
                )
        loaded = registers.read()
        return [builder.icmp_unsigned("!=", v, vector(0)) for v in loaded] if is_mask else loaded

    def prefetch(self, line: ir.Value, span: Span, ahead: dict[int, ir.Value]) -> None:
        """For each of these operands, so many bytes on."""
        for index, distance in ahead.items() if span.masks[0] is None else ():
            operand, bits = self.operands[index], self.vectors.format.bits
            start = operand.line(self.builder, line, I16 if operand.half else self.vectors.scalar)
            register_bytes = self.vectors.lanes * (2 if operand.half else bits // 8)
            for column in span.starts[:: CACHE_LINE // register_bytes]:
                self.vectors.prefetch(self.builder.gep(start, [column]), distance)

    def start(self, node: Expr, places: list[ir.Value] | None = None) -> Variables:
        """A new, empty accumulator, or an array with one at each of the places."""
        empty, places = self.totals[node].empty, places or [I32(0)]
        variables = Variables.new(self.builder, [part.type for part in empty], len(places))
        for place in places:
            variables.at(place).write(empty)
        return variables

    def start_plainly(self, node: Expr, registers: int) -> Variables:
        empty = [self.vectors.type(self.totals[node].identity)] * registers
        return Variables.new(self.builder, [part.type for part in empty]).write(empty)

    def stored(self, place: ir.Value, node: Expr, row: ir.Value) -> Variables:
        """The totals of a register's worth of rows, in the executor's memory."""
        parts = enumerate(self.totals[node].empty)
        pointers = [
            self.tile.total(place, self.slots[node], i, row, part.type) for i, part in parts
        ]
        return Variables(self.builder, pointers)

    def recall(self, rows: list[ir.Value]) -> Values:
        """What holds for a whole row, for a register's worth of rows from each of `rows` on."""
        known = _spread(self.numbers, rows)
        for node in self.sweep.totals:
            reduction = node if node in self.totals else node.args[0]
            stored = (self.stored(self.tile.totals, reduction, row).read() for row in rows)
            known[node] = [self.totals[reduction].read(node, parts) for parts in stored]
        return self.vectors.evaluate(self.sweep.per_row, known, len(rows))

    def record(self, node: Expr, row: ir.Value, parts: Parts) -> None:
        stored = self.stored(self.tile.running, node, row)
        with self.builder.if_else(self.tile.resumes) as (later_piece, first_piece):
            with later_piece:
                stored.write(self.totals[node].merge(stored.read(), parts))
            with first_piece:
                stored.write(parts)


def _spread(values: dict[Expr, ir.Value], registers: list[ir.Value]) -> Values:
    return {node: [value] * len(registers) for node, value in values.items()}
