"""Merge a total across the threads that share a row."""

from functools import reduce

from llvmlite import ir

from fastact.backends.cuda.blueprint import Blueprint
from fastact.backends.cuda.scalars import SHARED, Scalars
from fastact.backends.llvm.emitter import I32
from fastact.backends.llvm.totals import Parts, Total

WARP = 32


class Group:
    """A thread's place in its block. Neighbouring threads take neighbouring packets."""

    def __init__(self, scalars: Scalars, blueprint: Blueprint) -> None:
        self._scalars, self._builder = scalars, scalars.builder
        builder, self._thread = scalars.builder, scalars.special("tid.x")
        self._groups = blueprint.threads // blueprint.group
        # Members are `spacing` threads apart, and `near` of them are in one warp.
        self._spacing = self._groups if blueprint.across else 1
        self._near = min(blueprint.group, max(WARP // self._spacing, 1))
        self._warps = blueprint.group // self._near
        fastest = I32(self._groups if blueprint.across else blueprint.group)
        low, high = builder.urem(self._thread, fastest), builder.udiv(self._thread, fastest)
        self.index, self.member = (low, high) if blueprint.across else (high, low)

    def merged(self, shares: list[tuple[Total, Parts]]) -> list[Parts]:
        """For each total, from each thread's share to the whole, in every thread."""
        merged = [self._butterfly(total, parts, self._near) for total, parts in shares]
        if self._warps == 1 or not shares:
            return merged
        builder, warps, near = self._builder, self._warps, self._near
        warp, lane = builder.udiv(self.member, I32(near)), builder.urem(self.member, I32(near))
        # Each part has a board of its own, written once, so one barrier is enough.
        boards = [[self._board() for _ in parts] for parts in merged]
        with builder.if_then(builder.icmp_unsigned("==", lane, I32(0))):
            for own_boards, parts in zip(boards, merged, strict=True):
                for board, part in zip(own_boards, parts, strict=True):
                    builder.store(part, self._place(board, warp))
        self._scalars.call("llvm.nvvm.barrier0", ir.VoidType())
        turns = [builder.add(builder.urem(lane, I32(warps)), I32(i)) for i in range(0, warps, near)]
        wholes = []
        for (total, _), own_boards in zip(shares, boards, strict=True):
            read = ([builder.load(self._place(b, turn)) for b in own_boards] for turn in turns)
            wholes.append(self._butterfly(total, reduce(total.merge, read), min(near, warps)))
        return wholes

    def _board(self) -> ir.Value:
        shape = ir.ArrayType(ir.ArrayType(self._scalars.type, self._groups), self._warps)
        board = self._scalars.variable("board", shape, SHARED)
        board.initializer = shape(ir.Undefined)
        return board

    def _place(self, board: ir.Value, warp: ir.Value) -> ir.Value:
        return self._builder.gep(board, [I32(0), warp, self.index])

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
