"""Compile a program to a kernel that the executor can call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from fastact.backends.numba.loops import Sweep
from fastact.backends.numba.tile import Tile
from fastact.backends.numba.vectors import Vectors, vector_bits
from fastact.expr.program import Program

SIGNATURE = numba.void(numba.types.voidptr, numba.types.voidptr)


class Compiled(NamedTuple):
    address: int
    owner: Any
    context: int = 0


def instruction_set() -> str:
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return f"{name}, {vector_bits(features.split(','))}-bit vectors"


def compile_kernel(program: Program, across: bool) -> Compiled:
    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Sequence[ir.Value]) -> None:
        builder.function.attributes.add("noinline")  # or Numba's C wrapper holds a second copy
        builder.function.attributes.alignstack = 64  # spilled registers then span one cache line
        _, _, features = context.codegen().magic_tuple()
        emit_kernel(Vectors(builder, program.format, features.split(",")), args[0], program, across)

    @intrinsic  # type: ignore[untyped-decorator]
    def run(_: Any, tile: Any, context: Any) -> Any:
        return SIGNATURE, emit

    # No cache=True: Numba's cache would not notice a changed formula, and needs a writable install.
    function = numba.cfunc(SIGNATURE)(lambda tile, context: run(tile, context))
    return Compiled(function.address, function)


def emit_kernel(vectors: Vectors, address: ir.Value, program: Program, across: bool) -> None:
    """Run the pass that the tile at this address names."""
    builder = vectors.builder
    tile = Tile(builder, address)
    for index, sweep in enumerate(program.passes):
        with builder.if_then(builder.icmp_signed("==", tile.sweep, tile.sweep.type(index))):
            loops = Sweep(vectors, tile, program, sweep)
            if [node.op for node in sweep.stores.values()] == ["input"]:
                loops.copy()
            elif not program.reductions:
                loops.elementwise()
            elif across:
                loops.across()
            else:
                loops.along()
