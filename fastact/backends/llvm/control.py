"""Loops, branches and variables in LLVM IR."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from llvmlite import ir
from numba.core import cgutils


@contextmanager
def counting(
    builder: ir.IRBuilder, stop: ir.Value, start: ir.Value | None = None, step: int = 1
) -> Iterator[ir.Value]:
    """A loop that LLVM leaves rolled: it is unrolled already, and more only slows short rows."""
    first = stop.type(0) if start is None else start
    with cgutils.for_range_slice(builder, first, stop, stop.type(step)) as (index, _):
        yield index
        latch = builder.block
    module = builder.module
    no_unrolling = module.add_metadata(["llvm.loop.unroll.disable"])
    hints = ir.MDValue(module, [], name=str(len(module.metadata)))
    hints.operands = (hints, no_unrolling)  # LLVM wants a loop's hints to start with themselves
    latch.terminator.set_metadata("llvm.loop", hints)


def either(
    builder: ir.IRBuilder,
    condition: ir.Value,
    then: Callable[[], list[ir.Value]],
    otherwise: Callable[[], list[ir.Value]],
    rare: bool = False,
) -> list[ir.Value]:
    """The values that one of the two emits. Only that one runs."""
    ends = []
    with builder.if_else(condition, likely=False if rare else None) as branches:
        for branch, emit in zip(branches, (then, otherwise), strict=True):
            with branch:
                ends.append((emit(), builder.block))
    merged = [builder.phi(value.type) for value in ends[0][0]]
    for values, block in ends:
        for phi, value in zip(merged, values, strict=True):
            phi.add_incoming(value, block)
    return merged


class Variables:
    """Places in memory that are read and written together."""

    def __init__(self, builder: ir.IRBuilder, pointers: Iterable[ir.Value]) -> None:
        self._builder, self._pointers = builder, list(pointers)

    @classmethod
    def new(cls, builder: ir.IRBuilder, types: Iterable[ir.Type], count: int = 1) -> "Variables":
        """On the stack, each with room for `count` values."""
        return cls(builder, [cgutils.alloca_once(builder, type, count) for type in types])

    def at(self, index: ir.Value, element: ir.Type | None = None) -> "Variables":
        """The places `index` values further on, optionally seen as arrays of another element."""
        builder, pointers = self._builder, self._pointers
        if element is not None:
            pointers = [builder.bitcast(pointer, element.as_pointer()) for pointer in pointers]
        return Variables(builder, [builder.gep(pointer, [index]) for pointer in pointers])

    def read(self) -> list[ir.Value]:
        return [self._builder.load(pointer) for pointer in self._pointers]

    def write(self, values: Iterable[ir.Value]) -> "Variables":
        for pointer, value in zip(self._pointers, values, strict=True):
            self._builder.store(value, pointer)
        return self
