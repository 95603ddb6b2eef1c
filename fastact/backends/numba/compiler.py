"""Compile a program to a kernel that the executor can call."""

from collections.abc import Sequence
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from fastact.backends.numba.loops import Sweep
from fastact.backends.numba.tile import Tile
from fastact.backends.numba.vectors import Vectors
from fastact.expr.program import Program

SIGNATURE = numba.void(numba.types.voidptr)


def compile_kernel(program: Program, across: bool) -> Any:
    """A Numba `cfunc` that runs the pass that its tile names."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Sequence[ir.Value]) -> None:
        builder.function.attributes.add("noinline")  # or Numba's C wrapper holds a second copy
        builder.function.attributes.alignstack = 64  # spilled registers then span one cache line
        _, _, features = context.codegen().magic_tuple()
        vectors = Vectors(builder, program.format, features.split(","))
        tile = Tile(builder, args[0])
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

    @intrinsic  # type: ignore[untyped-decorator]
    def run(_: Any, tile: Any) -> Any:
        return SIGNATURE, emit

    # No cache=True: Numba's cache would not notice a changed formula, and needs a writable install.
    return numba.cfunc(SIGNATURE)(lambda tile: run(tile))
