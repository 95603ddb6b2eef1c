"""The loops of a pass over rows, and the totals that they keep."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.control import Variables, counting
from fastact.backends.llvm.emitter import I32, Values, larger, smaller
from fastact.backends.llvm.totals import PLAIN_TERMS, Parts
from fastact.backends.numba.loops import CACHE_LINE, Span, Sweep, spread
from fastact.backends.numba.runs import masks
from fastact.backends.numba.tile import Tile
from fastact.backends.numba.totals import gathered, kind_of
from fastact.backends.numba.vectors import Vectors
from fastact.expr.graph import Expr
from fastact.expr.program import Pass, Program

NEXT_TILE = 65536  # bytes
AHEAD_ACROSS = 256  # bytes, in each of several lines
ROWS_AT_ONCE = 64  # whose own values are found in one loop, so that the long chains overlap


def _is_long(sweep: Pass) -> bool:
    """Whether it reduces the first input with earlier totals, as softmax's second pass does."""
    return bool(sweep.per_row and sweep.reductions and 0 in sweep.loads.values())


class RowSweep(Sweep):
    def __init__(
        self, vectors: Vectors, tile: Tile, program: Program, sweep: Pass, across: bool
    ) -> None:
        super().__init__(vectors, tile, program, sweep, across)
        self.is_across, self.is_light = across, program.is_light
        self.slots = {node: slot for slot, node in enumerate(program.reductions)}
        self.totals = {node: kind_of(node)(vectors) for node in program.reductions}
        self.wanted_soon = []
        """The long pass has time to fetch the first input for the next tile, and its own output."""
        if _is_long(sweep):
            last = [each for each in program.passes if not each.once_per_row][-1]
            self.wanted_soon = [0, *last.stores][:2]
        self.streams = self.prefetching.along_rows and not any(map(_is_long, program.passes))

    def along(self) -> None:
        """Each line of the tile is one row, or a piece of one."""
        builder, vectors, lines = self.builder, self.vectors, self.tile.lines
        per_row, lanes = self.sweep.per_row, vectors.lanes
        memos = Variables.new(builder, [vectors.type] * len(per_row), ROWS_AT_ONCE // lanes)
        with counting(builder, lines, step=ROWS_AT_ONCE) as top:
            count = smaller(builder, builder.sub(lines, top), lines.type(ROWS_AT_ONCE))
            with counting(builder, count, step=lanes) as row:
                derived = self.recall([builder.add(top, row)])
                memos.at(builder.udiv(row, row.type(lanes))).write(derived[n][0] for n in per_row)
            with counting(builder, count, step=lanes) as row:
                self.along_group(builder.add(top, row), memos.at(row, vectors.scalar))

    def along_group(self, first: ir.Value, memos: Variables) -> None:
        """A register's worth of rows, whose totals are then finished together."""
        builder, vectors, stores = self.builder, self.vectors, self.sweep.stores
        lanes = [I32(lane) for lane in range(vectors.lanes)]
        finished = {node: self.start(node, lanes) for node in self.sweep.reductions}
        wanted = [index for index in self.wanted_soon if index not in stores]
        ahead = {self.tile.operand(index): I32(0 if index else NEXT_TILE) for index in wanted}
        streamed = dict.fromkeys(self.operands.values(), I32(self.prefetching.ahead))
        is_in_place = any(operand in stores for operand in self.sweep.loads.values())
        count = smaller(builder, builder.sub(self.tile.lines, first), first.type(vectors.lanes))

        def take(lane: ir.Value, spans: Iterable[Span]) -> None:
            own = map(vectors.splat, memos.at(lane).read())
            known = self.numbers | dict(zip(self.sweep.per_row, own, strict=True))
            running = {n: self.start(n).write(sums.at(lane).read()) for n, sums in finished.items()}
            line = builder.add(first, lane)
            for span in spans:
                self.prefetch(line, span, ahead)
                if self.streams and streamed:  # in a tail too, which is all that a short row has
                    self.stream(line, span._replace(left=None), streamed)
                for node, terms in self.terms(line, span, spread(known, span.starts)).items():
                    self.add(node, running[node], terms)
            for node, accumulator in running.items():
                finished[node].at(lane).write(accumulator.read())

        zero = first.type(0)
        # A tail alone waits on its own latency, but those of successive rows overlap.
        for tail in self.tail_spans(zero):
            with counting(builder, count) as turn:
                take(self.evens_then_odds(turn, count) if is_in_place else turn, [tail])
        with (
            builder.if_then(cgutils.is_true(builder, self.end_of_whole(zero))),
            counting(builder, count) as lane,
        ):
            take(lane, self.whole_spans(zero))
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
        fetched = cgutils.alloca_once_value(self.builder, self.tile.lines.type(0))
        # A light program takes so few lines at a time that the hardware's prefetcher keeps up.
        ahead = {} if self.is_light else dict.fromkeys(self.operands.values(), I32(AHEAD_ACROSS))
        for span in self.spans():
            known = self.recall(span.starts)
            running = {n: [self.start(n) for _ in span.starts] for n in self.sweep.reductions}
            for batch in self.batches():
                recent = {node: self.start_plainly(node, len(span.starts)) for node in running}
                with batch as line:
                    self.fetch_for_the_stages(span, fetched)
                    self.prefetch(line, span, ahead)
                    for node, terms in self.terms(line, span, known).items():
                        combine = self.totals[node].combine
                        recent[node].write(map(combine, recent[node].read(), terms))
                for node, accumulators in running.items():
                    for accumulator, term in zip(accumulators, recent[node].read(), strict=True):
                        self.add(node, accumulator, [term])
            for node, accumulators in running.items():
                for column, accumulator in zip(span.starts, accumulators, strict=True):
                    self.record(node, column, accumulator.read())

    def fetch_for_the_stages(self, span: Span, fetched: ir.Value) -> None:
        """As many more bytes as a step takes. Out of the cache, it saves short rows a third."""
        builder, upcoming = self.builder, self.tile.upcoming[: len(self.wanted_soon)]
        if not upcoming:
            return
        size = len(span.starts) * self.vectors.lanes * self.item_size(self.operands[0])
        done = builder.load(fetched)
        with builder.if_then(cgutils.is_not_null(builder, upcoming[0])):
            for start in upcoming:
                for offset in range(0, size, CACHE_LINE):
                    self.vectors.prefetch(builder.gep(start, [done]), I32(offset))
            builder.store(builder.add(done, done.type(size)), fetched)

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
            yield counting(builder, stop, larger(builder, first, lines.type(0)))

    def terms(self, line: ir.Value, span: Span, known: Values) -> Values:
        """Take a step. Returns each reduction's terms."""
        vectors, values = self.vectors, self.step(line, span, known)
        terms = {node: values[node.args[0]] for node in self.sweep.reductions}
        if span.left is not None:
            within = masks(vectors, span.left, self.halves.places())
            for node, own in terms.items():
                nothing = [vectors.type(self.totals[node].identity)] * len(own)
                terms[node] = list(map(self.builder.select, within, own, nothing))
        return terms

    def add(self, node: Expr, accumulator: Variables, terms: list[ir.Value]) -> None:
        total = self.totals[node]
        accumulator.write(total.merge(accumulator.read(), total.of(terms)))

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
        known = spread(self.numbers, rows)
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
