"""The body of a kernel: a program's passes, over the packets of one thread."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from llvmlite import ir

from fastact.backends.cuda.blueprint import Blueprint
from fastact.backends.cuda.place import Packet, Place
from fastact.backends.cuda.scalars import GLOBAL, Scalars
from fastact.backends.llvm.control import Variables, counting
from fastact.backends.llvm.emitter import Values, smaller
from fastact.backends.llvm.totals import CompensatedSum, Maximum, Parts, Sum, Total
from fastact.expr.graph import Expr
from fastact.expr.program import Pass, Program

type Shares = dict[Expr, list[Parts]]
"""For each reduction, a total for each of the thread's rows."""


class Kernel:
    def __init__(
        self,
        builder: ir.IRBuilder,
        program: Program,
        blueprint: Blueprint,
        arguments: Sequence[ir.Value],
    ) -> None:
        self.builder, self.program, self.blueprint = builder, program, blueprint
        self.scalars = scalars = Scalars(builder, program.format, bool(program.reductions))
        self.index = ir.IntType(blueprint.index_bits)
        self.rows = blueprint.width if blueprint.across else 1  # of this thread
        # In registers a sum has few steps, and half types do not notice their rounding.
        summing = Sum if program.format.rough and blueprint.sweep is None else CompensatedSum
        self.totals: dict[Expr, Total] = {
            node: (Maximum if node.op == "row_max" else summing)(scalars)
            for node in program.reductions
        }

        count, rest = len(blueprint.operands), iter(arguments[len(blueprint.operands) :])
        self.scratch = next(rest)
        self.numbers = {node: next(rest) for node in program.numbers}
        self.place = Place(scalars, blueprint, arguments[:count], rest)
        self.pieces, self.piece_length = rest

    def emit(self) -> None:
        if self.blueprint.sweep is None:
            self.in_registers()
        else:
            self.in_pieces(self.program.passes[self.blueprint.sweep])

    def in_registers(self) -> None:
        """Every pass, with each element read once and each value computed once."""
        step = self.index(0 if self.totals else self.blueprint.group * self.blueprint.packets)
        packets = self.place.packets(self.builder.mul(self.place.row, step)) + self.place.ends()
        wholes: Shares = {}
        for sweep in self.program.passes:
            if sweep.once_per_row:
                self.store_per_row(sweep, wholes)
            else:
                wholes |= self.merged(self.step(sweep, packets, wholes))

    def in_pieces(self, sweep: Pass) -> None:
        builder, blueprint = self.builder, self.blueprint
        needed = [node for node in self.totals if any(node in (t, *t.args) for t in sweep.totals)]
        running = self.accumulators(needed)
        with counting(builder, self.pieces, start=self.place.member, step=blueprint.group) as piece:
            self.add(running, _read({node: self.stored(node, piece) for node in needed}))
        wholes = self.merged(_read(running))
        if sweep.once_per_row:
            self.store_per_row(sweep, wholes)
            return
        piece = builder.zext(self.scalars.special("ctaid.y"), self.index)
        start = builder.mul(piece, self.piece_length)
        stop = smaller(builder, builder.add(start, self.piece_length), self.place.within.count)
        running = self.accumulators(sweep.reductions)
        with counting(builder, stop, start, blueprint.group * blueprint.packets) as first:
            self.add(running, self.step(sweep, self.place.packets(first), wholes))
        with builder.if_then(builder.icmp_unsigned("==", piece, self.index(0))):
            if ends := self.place.ends():
                self.add(running, self.step(sweep, ends, wholes))
        shares = self.merged(_read(running))
        with self.once_per_row():
            for node, by_row in shares.items():
                for variables, parts in zip(self.stored(node, piece), by_row, strict=True):
                    variables.write(parts)

    def step(self, sweep: Pass, packets: list[Packet], wholes: Shares) -> Shares:
        builder = self.builder
        for node, i in sweep.loads.items():  # all first, so that they are in flight together
            for _, operands, offsets, values in packets:
                if node not in values:
                    values[node] = operands[i].load(offsets[i], node.op)
        terms: Values = {node: [] for node in sweep.reductions}
        for exists, operands, offsets, values in packets:
            width = operands[0].width
            values |= self.scalars.evaluate(
                sweep.roots, self.known(sweep, wholes, width) | values, width
            )
            with builder.if_then(builder.and_(exists, self.place.row_exists)):
                for i, node in sweep.stores.items():
                    operands[i].store(offsets[i], values[node])
            for node, found in terms.items():
                nothing = self.scalars.type(self.totals[node].identity)
                found += [builder.select(exists, term, nothing) for term in values[node.args[0]]]
        return {
            node: [self.totals[node].of(found[row :: self.rows]) for row in range(self.rows)]
            for node, found in terms.items()
        }

    def known(self, sweep: Pass, wholes: Shares, elements: int) -> Values:
        known = {node: [value] * elements for node, value in self.numbers.items()}
        for node in sweep.totals:
            reduction = node if node in self.totals else node.args[0]
            by_row = [self.totals[reduction].read(node, parts) for parts in wholes[reduction]]
            known[node] = by_row * (elements // self.rows)
        return known

    def store_per_row(self, sweep: Pass, wholes: Shares) -> None:
        known = self.known(sweep, wholes, self.rows)
        for node, i in sweep.loads.items():
            loaded = self.place.operands[i].load(self.place.row_offsets[i], node.op)
            known[node] = loaded[: self.rows]
        values = self.scalars.evaluate(sweep.stores.values(), known, self.rows)
        with self.once_per_row():
            for i, node in sweep.stores.items():
                self.place.operands[i].store(self.place.row_offsets[i], values[node])

    @contextmanager
    def once_per_row(self) -> Iterator[None]:
        is_first = self.builder.icmp_unsigned("==", self.place.member, self.index(0))
        with self.builder.if_then(self.builder.and_(is_first, self.place.row_exists)):
            yield

    def merged(self, shares: Shares) -> Shares:
        flat = [(self.totals[node], parts) for node, by_row in shares.items() for parts in by_row]
        wholes = iter(self.place.group.merged(flat))
        return {node: [next(wholes) for _ in range(self.rows)] for node in shares}

    def accumulators(self, nodes: list[Expr]) -> dict[Expr, list[Variables]]:
        def new(empty: Parts) -> Variables:
            return Variables.new(self.builder, [part.type for part in empty]).write(empty)

        return {node: [new(self.totals[node].empty) for _ in range(self.rows)] for node in nodes}

    def add(self, running: dict[Expr, list[Variables]], shares: Shares) -> None:
        for node, by_row in shares.items():
            for variables, parts in zip(running[node], by_row, strict=True):
                variables.write(self.totals[node].merge(variables.read(), parts))

    def stored(self, node: Expr, piece: ir.Value) -> list[Variables]:
        """One piece's totals for each of the thread's rows.

        Scratch memory has the shape (pieces, row packets, reductions, rows of a thread, 2 parts).
        """
        builder, index = self.builder, self.index
        row = smaller(builder, self.place.row, builder.sub(self.place.between.count, index(1)))
        record = builder.add(builder.mul(piece, self.place.between.count), row)
        start = builder.inttoptr(self.scratch, self.scalars.type.as_pointer(GLOBAL))
        start = builder.gep(start, [builder.mul(record, index(2 * len(self.totals) * self.rows))])
        first, parts = self.program.reductions.index(node) * self.rows, len(self.totals[node].empty)
        return [
            Variables(builder, [builder.gep(start, [index(2 * i + part)]) for part in range(parts)])
            for i in range(first, first + self.rows)
        ]


def _read(running: dict[Expr, list[Variables]]) -> Shares:
    return {node: [variables.read() for variables in by_row] for node, by_row in running.items()}
