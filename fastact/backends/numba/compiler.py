"""Compile a program to a kernel that the executor can call."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.emitter import I32
from fastact.backends.numba.loops import Prefetching, Sweep, writes_uncached
from fastact.backends.numba.machine import Loaded, target
from fastact.backends.numba.row_loops import RowSweep
from fastact.backends.numba.subnormals import IntelVectors, XeonVectors
from fastact.backends.numba.tile import Tile
from fastact.backends.numba.totals import is_narrow
from fastact.backends.numba.transposing import emit_transposer
from fastact.backends.numba.vectors import Vectors, is_intel, is_xeon, vector_bits
from fastact.expr.formats import Format
from fastact.expr.graph import in_order
from fastact.expr.program import Program


class Code(NamedTuple):
    address: int
    owner: Any
    look_up_steps: int
    """How many steps of a formula take as long as a look-up in a table."""
    context: int = 0
    transposer: tuple[int, int] = (0, 0)
    """Its address, and the size of the items that it moves."""
    narrow_totals: Sequence[int] = ()
    """The reductions that it keeps in float32."""
    writes_uncached: bool = False
    streams_from: int = 0
    """The bytes in a call's arrays, past which its tiles should prefetch."""


def instruction_set() -> str:
    return f"{target().name}, {vector_bits(target().features)}-bit vectors"


def converts(half: str) -> bool:
    """Whether kernels can load and store this type. LLVM would otherwise call a library."""
    triple, _, features = target()
    return half == "bfloat16" or "+f16c" in features or triple.startswith(("aarch64", "arm64"))


def compile_kernel(program: Program, across: bool, halves: Mapping[int, str]) -> Code:
    """`halves` names the type of each operand that is stored in one."""
    body = partial(emit_kernel, program=program, across=across)
    compiled = _compile(body, program.format, halves)._replace(
        narrow_totals=[slot for slot, node in enumerate(program.reductions) if is_narrow(node)],
        writes_uncached=writes_uncached(program, across),
        streams_from=Prefetching.on(target().features).from_bytes,
    )
    if not across:
        return compiled
    size = 2 if halves else program.format.bits // 8
    return compiled._replace(transposer=(_transposer(program.format, size).address, size))


@cache
def _transposer(format: Format, size: int) -> Code:
    return _compile(partial(emit_transposer, item_size=size), format, {})


def _compile(
    body: Callable[[Vectors, Tile], ir.Value | None], format: Format, halves: Mapping[int, str]
) -> Code:
    signature = ir.FunctionType(I32, [cgutils.voidptr_t] * 2)
    function = ir.Function(ir.Module(), signature, "kernel")
    function.attributes.add("nounwind")
    function.attributes.alignstack = 64  # spilled registers then span one cache line
    builder = ir.IRBuilder(function.append_basic_block())
    features = target().features
    kind = XeonVectors if is_xeon(features) else IntelVectors if is_intel(features) else Vectors
    vectors = kind(builder, format, features)
    answer = body(vectors, Tile(builder, function.args[0], halves))
    builder.ret(I32(0) if answer is None else builder.zext(answer, I32))
    loaded = Loaded(function)
    # Measured on AVX2. Narrower registers come with more units.
    return Code(loaded.address, loaded, 24 if vector_bits(features) > 256 else 12)


def emit_kernel(vectors: Vectors, tile: Tile, program: Program, across: bool) -> None:
    """Run the pass that the tile names."""
    builder = vectors.builder
    for index, sweep in enumerate(program.passes):
        with builder.if_then(builder.icmp_signed("==", tile.sweep, tile.sweep.type(index))):
            if program.reductions:
                _emit_rows(RowSweep(vectors, tile, program, sweep, across))
            else:
                _emit_elements(Sweep(vectors, tile, program, sweep))


def _emit_rows(loops: RowSweep) -> None:
    builder = loops.builder
    with builder.if_else(cgutils.is_null(builder, loops.tile.merging)) as (runs, merges):
        with runs:
            loops.across() if loops.is_across else loops.along()
        with merges:
            loops.merge()


def _emit_elements(loops: Sweep) -> None:
    steps = [node.op for node in in_order(loops.sweep.stores.values())]
    if steps == ["input", "seam"] and len({op.half for op in loops.operands.values()}) == 1:
        loops.copy()
    else:
        loops.elementwise()
