"""One pass of a program over one tile: its steps, and the loops of an element-wise one."""

import math
from collections.abc import Generator, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.control import counting, either
from fastact.backends.llvm.emitter import I8, I16, Values
from fastact.backends.numba.halves import Halves, needs_rounding
from fastact.backends.numba.runs import load_run, store_run, store_whole_run
from fastact.backends.numba.tile import Operand, Tile
from fastact.backends.numba.vectors import Vectors, is_xeon, takes_a_branch
from fastact.expr.graph import Expr, in_order
from fastact.expr.program import Pass, Program

REGISTERS = 4  # in flight. 2 is 10% slower, and 6 spills a formula with many strands.
CHAIN_REGISTERS = 6  # for a formula that is mostly one long chain. On Zen 3 it saves 5 to 20%.
TAIL_REGISTERS = 2  # as `store_run` needs. One alone waits on its own latency, and takes as long.
LONG_COPY = 4096
SHORT_LINE = 2048  # elements, under which it prefetches the next line
CACHE_LINE, PAGE = 64, 4096


class Prefetching(NamedTuple):
    """Out of the cache, it takes gelu from 0.65 to 0.95 of a copy's speed."""

    from_bytes: int
    """Of all of a call's arrays."""
    ahead: int
    along_rows: bool
    """Whether it helps programs that have no long pass to do it in."""

    @classmethod
    def on(cls, features: Sequence[str]) -> "Prefetching":
        """A Xeon's L3 cache is so slow that calls within it gain 5 to 25% too."""
        return cls(3 << 20, 2048, True) if is_xeon(features) else cls(16 << 20, 4096, False)


class Span(NamedTuple):
    """The columns that one step covers."""

    starts: list[ir.Value]
    """Of each register, one after another."""
    left: ir.Value | None = None
    """The columns that are left, if they may not fill the registers."""
    escape: ir.Block | None = None
    """Where to go rather than take a branch: to a loop that does the step again, with branches."""


def writes_uncached(program: Program, across: bool) -> bool:
    """Whether its kernel can. A long pass along rows prefetches the result instead."""
    return not program.reductions or (program.is_light and not across)


class Sweep:
    def __init__(
        self, vectors: Vectors, tile: Tile, program: Program, sweep: Pass, across: bool = False
    ) -> None:
        self.vectors, self.builder, self.tile, self.sweep = vectors, vectors.builder, tile, sweep
        self.operands = {i: tile.operand(i) for i in [*sweep.loads.values(), *sweep.stores]}
        # Arithmetic passes a NaN's payload on or makes a short one, so a long one must be loaded.
        loads = (i for each in program.passes for i in each.loads.values())
        any_nan = not all(tile.operand(i).half for i in loads)
        is_all_bfloat16 = not any_nan and all(o.half == "bfloat16" for o in self.operands.values())
        self.halves = Halves(vectors, any_nan, may_reorder=is_all_bfloat16 and not across)
        has_choice = writes_uncached(program, across) and not sweep.reductions
        self.maybe_uncached = max(sweep.stores) if has_choice else None
        self.prefetching = Prefetching.on(vectors.features)
        self.half_inputs = {node for node, i in sweep.loads.items() if self.operands[i].half}
        self.numbers = {
            node: vectors.splat(tile.number(index, vectors.scalar))
            for index, node in enumerate(program.numbers)
        }

    def elementwise(self) -> None:
        builder, columns = self.builder, self.tile.columns
        is_short = builder.icmp_signed("<", columns, columns.type(SHORT_LINE))
        usual = columns.type(self.prefetching.ahead)
        ahead = {  # a short line's successor may be anywhere
            operand: builder.select(is_short, operand.line_stride, usual)
            for operand in self.operands.values()
        }
        with counting(builder, self.tile.lines) as line:
            for span in self.spans(self.straight_registers()):
                self.stream(line, span, ahead)
                self.step(line, span, spread(self.numbers, span.starts))

    def straight_registers(self) -> int:
        """For a loop before the usual one, or 0 if it would be no faster."""
        # Of the steps, in one chain. These take in the formulas that were measured to gain.
        share = 0.735 if self.vectors.format.bits == 32 else 0.65
        is_chain = self.sweep.longest_chain >= max(share * self.sweep.steps, 12)
        if is_chain and self.vectors.has_few_registers:  # the only kind that was measured
            return CHAIN_REGISTERS
        nodes = in_order(self.sweep.stores.values(), lean=True)
        return REGISTERS if any(map(takes_a_branch, nodes)) else 0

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
        is_unfit = reduce(builder.or_, [short, stalls, source.repeats, self.tile.uncached])
        with builder.if_else(is_unfit) as (by_registers, by_library):
            with by_registers:
                self.elementwise()
            with by_library, counting(builder, self.tile.lines) as line:
                pointers = (operand.line(builder, line, scalar) for operand in (target, source))
                cgutils.raw_memmove(builder, *pointers, self.tile.columns, self.item_size(target))

    def spans(self, straight_registers: int = 0) -> Iterator[Span]:
        """Yields inside each of the loops that between them cover a line."""
        first = self.tile.columns.type(0)
        if straight_registers:
            first = yield from self.straight_spans(straight_registers)
        yield from self.whole_spans(first)
        yield from self.tail_spans(first)

    def straight_spans(self, registers: int) -> Generator[Span, None, ir.Value]:
        """Goes as far as it can without a rare choice, and returns that column.

        Branches that come back keep values alive, which costs softplus 30%.
        """
        builder, size = self.builder, registers * self.vectors.lanes
        zero = self.tile.columns.type(0)
        reached = cgutils.alloca_once_value(builder, zero)
        escape = builder.append_basic_block()
        # It leaves no more to the slow tail than the usual loop would.
        stop = self.end_of_whole(zero, math.lcm(registers, REGISTERS))
        with counting(builder, stop, step=size) as column:
            yield Span(self.starts(column, registers), escape=escape)
            builder.store(builder.add(column, column.type(size)), reached)
        builder.branch(escape)
        builder.position_at_end(escape)
        return builder.load(reached)

    def whole_spans(self, first: ir.Value) -> Iterator[Span]:
        size = REGISTERS * self.vectors.lanes
        with counting(self.builder, self.end_of_whole(first), first, size) as column:
            yield Span(self.starts(column, REGISTERS))

    def tail_spans(self, first: ir.Value) -> Iterator[Span]:
        builder, columns = self.builder, self.tile.columns
        size = TAIL_REGISTERS * self.vectors.lanes
        with counting(builder, columns, self.end_of_whole(first), size) as column:
            yield Span(self.starts(column, TAIL_REGISTERS), builder.sub(columns, column))

    def end_of_whole(self, first: ir.Value, registers: int = REGISTERS) -> ir.Value:
        """Of the steps from this column on that fill so many registers."""
        builder, columns = self.builder, self.tile.columns
        over = builder.urem(builder.sub(columns, first), first.type(registers * self.vectors.lanes))
        return builder.sub(columns, over)

    def starts(self, column: ir.Value, registers: int) -> list[ir.Value]:
        lanes = self.vectors.lanes
        return [self.builder.add(column, column.type(i * lanes)) for i in range(registers)]

    def step(self, line: ir.Value, span: Span, known: Values) -> Values:
        """Load, compute and store. Returns the values, with the reductions' terms among them."""
        builder, vectors = self.builder, self.vectors
        loaded = {
            node: self.load(self.operands[index], line, span, is_mask=node.op == "mask")
            for node, index in self.sweep.loads.items()
        }
        with vectors.escaping_to(span.escape):
            values = vectors.evaluate(self.sweep.roots, known | loaded, len(span.starts))
        for index, node in self.sweep.stores.items():
            operand, stored = self.operands[index], values[node]
            start = operand.line(builder, line, I16 if operand.half else vectors.scalar)
            if operand.half == "bfloat16" and not needs_rounding(
                node, self.half_inputs, skips_rare=span.escape is not None
            ):
                stored = self.halves.truncated(stored)
            elif operand.half:
                stored = self.halves.narrowed(stored, operand.half)
            first = builder.gep(start, span.starts[:1])
            if span.left is None and index == self.maybe_uncached:
                store_whole_run(vectors, first, stored, self.tile.uncached)
            else:
                store_run(vectors, first, stored, span.left)
        return values

    def load(self, operand: Operand, line: ir.Value, span: Span, is_mask: bool) -> list[ir.Value]:
        builder, vectors = self.builder, self.vectors
        element = I8 if is_mask else I16 if operand.half else vectors.scalar
        start, vector = operand.line(builder, line, element), ir.VectorType(element, vectors.lanes)

        def converted(stored: list[ir.Value]) -> list[ir.Value]:
            return self.halves.widened(stored, operand.half) if operand.half else stored

        def repeated() -> list[ir.Value]:
            return converted([vectors.splat(builder.load(start, align=1))] * len(span.starts))

        def contiguous() -> list[ir.Value]:
            first = builder.gep(start, span.starts[:1])
            return converted(load_run(vectors, first, vector, len(span.starts), span.left))

        # A branch that always goes the same way is cheaper than a kernel for each broadcast.
        loaded = either(builder, operand.repeats, repeated, contiguous)
        return [builder.icmp_unsigned("!=", v, vector(0)) for v in loaded] if is_mask else loaded

    def stream(self, line: ir.Value, span: Span, ahead: dict[Operand, ir.Value]) -> None:
        """Prefetch in a large call, but not a result that goes around the caches."""
        *others, last = ahead.items()
        with self.builder.if_then(self.tile.streams):  # in the cache it would cost 10%
            self.prefetch(line, span, dict(others))
            with self.builder.if_then(self.builder.not_(self.tile.uncached)):
                self.prefetch(line, span, dict([last]))

    def prefetch(self, line: ir.Value, span: Span, ahead: dict[Operand, ir.Value]) -> None:
        """For each of these operands, so many bytes on."""
        lanes = self.vectors.lanes
        for operand, distance in ahead.items() if span.left is None else ():
            start = operand.line(self.builder, line, I16 if operand.half else self.vectors.scalar)
            for column in span.starts[:: CACHE_LINE // (lanes * self.item_size(operand))]:
                self.vectors.prefetch(self.builder.gep(start, [column]), distance)

    def item_size(self, operand: Operand) -> int:
        return 2 if operand.half else self.vectors.format.bits // 8


def spread(values: dict[Expr, ir.Value], registers: list[ir.Value]) -> Values:
    return {node: [value] * len(registers) for node, value in values.items()}
