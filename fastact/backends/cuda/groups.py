"""Merge a total across the threads that share a row."""

from functools import reduce

from llvmlite import ir

from fastact.backends.cuda.blueprint import Blueprint
from fastact.backends.cuda.scalars import SHARED, Scalars
from fastact.backends.llvm.emitter import I32
from fastact.backends.llvm.totals import Parts, Total

WARP = 32


class Group:
    """The threads that share a row. Neighbouring threads take neighbouring packets."""

    def __init__(self, scalars: Scalars, blueprint: Blueprint) -> None:
        self._scalars, self._builder = scalars, scalars.builder
        builder, block = scalars.builder, scalars.special("ctaid.x")
        self._blocks = blueprint.cluster
        self._groups = max(blueprint.threads // blueprint.group, 1)
        # Members are `spacing` threads apart, and `near` of them are in one warp.
        self._spacing = self._groups if blueprint.across else 1
        self._near = min(blueprint.group, max(WARP // self._spacing, 1))
        self._warps = blueprint.group // self._near
        before = builder.mul(builder.urem(block, I32(self._blocks)), I32(blueprint.threads))
        thread = builder.add(before, scalars.special("tid.x"))
        fastest = I32(self._groups if blueprint.across else blueprint.group)
        low, high = builder.urem(thread, fastest), builder.udiv(thread, fastest)
        self._index, self.member = (low, high) if blueprint.across else (high, low)
        self._cluster = builder.udiv(block, I32(self._blocks))
        # A block must have started before another writes to it. The wait overlaps the loads.
        self._is_starting = self._blocks > 1
        if self._is_starting:
            scalars.effect("barrier.cluster.arrive.relaxed.aligned")

    def row(self, index: ir.IntType) -> ir.Value:
        cluster, own = (self._builder.zext(n, index) for n in (self._cluster, self._index))
        return self._builder.add(self._builder.mul(cluster, index(self._groups)), own)

    def merged(self, shares: list[tuple[Total, Parts]]) -> list[Parts]:
        """For each total, from each thread's share to the whole, in every thread."""
        merged = [self._butterfly(total, parts, self._near) for total, parts in shares]
        if self._warps == 1 or not shares:
            return merged
        builder, warps, near = self._builder, self._warps, self._near
        warp, lane = builder.udiv(self.member, I32(near)), builder.urem(self.member, I32(near))
        # Each part has a board of its own, written once, so one barrier is enough.
        boards = [[self._board() for _ in parts] for parts in merged]
        places = [self._place(board, warp) for own_boards in boards for board in own_boards]
        self._post(places, [part for parts in merged for part in parts], lane)
        turns = [builder.add(builder.urem(lane, I32(warps)), I32(i)) for i in range(0, warps, near)]
        wholes = []
        for (total, _), own_boards in zip(shares, boards, strict=True):
            read = ([builder.load(self._place(b, turn)) for b in own_boards] for turn in turns)
            wholes.append(self._butterfly(total, reduce(total.merge, read), min(near, warps)))
        return wholes

    def _post(self, places: list[ir.Value], parts: list[ir.Value], lane: ir.Value) -> None:
        """Write a warp's parts on every block's boards, and wait for the other warps'."""
        builder, scalars = self._builder, self._scalars
        if self._is_starting:
            scalars.effect("barrier.cluster.wait.aligned")
            self._is_starting = False
        with builder.if_then(builder.icmp_unsigned("<", lane, I32(self._blocks))):
            for place, part in zip(places, parts, strict=True):
                if self._blocks == 1:
                    builder.store(part, place)
                    continue
                here = builder.ptrtoint(place, I32)
                there = scalars.instruction("mapa.shared::cluster.u32", I32, here, lane)
                scalars.effect(f"st.shared::cluster.f{scalars.format.bits} [$0], $1", there, part)
        if self._blocks == 1:
            scalars.call("llvm.nvvm.barrier0", ir.VoidType())
        else:
            scalars.effect("barrier.cluster.arrive.aligned")
            scalars.effect("barrier.cluster.wait.aligned")

    def _board(self) -> ir.Value:
        shape = ir.ArrayType(ir.ArrayType(self._scalars.type, self._groups), self._warps)
        board = self._scalars.variable("board", shape, SHARED)
        board.initializer = shape(ir.Undefined)
        return board

    def _place(self, board: ir.Value, warp: ir.Value) -> ir.Value:
        return self._builder.gep(board, [I32(0), warp, self._index])

    def _butterfly(self, total: Total, parts: Parts, count: int) -> Parts:
        while count := count // 2:
            parts = total.merge(parts, [self._swapped(p, count * self._spacing) for p in parts])
        return parts

    def _swapped(self, value: ir.Value, distance: int) -> ir.Value:
        """The value in the thread whose number differs in this bit. It moves 32 bits at a time."""
        builder, integer = self._builder, self._scalars.integers
        bits, swapped = builder.bitcast(value, integer), integer(0)
        for shift in map(integer, range(0, integer.width, 32)):
            word = builder.trunc(builder.lshr(bits, shift), I32)
            everyone, butterfly, whole_warp = I32(-1), I32(3), I32(WARP - 1)
            answer = self._scalars.call(
                "llvm.nvvm.shfl.sync.i32",
                ir.LiteralStructType([I32, ir.IntType(1)]),
                *(everyone, butterfly, word, I32(distance), whole_warp),
            )
            word = builder.zext(builder.extract_value(answer, 0), integer)
            swapped = builder.or_(swapped, builder.shl(word, shift))
        return builder.bitcast(swapped, value.type)
