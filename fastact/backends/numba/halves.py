"""Convert registers of float32 to and from the bits of a half type."""

from collections.abc import Container
from functools import partial
from itertools import batched

from llvmlite import ir

from fastact.backends.llvm.emitter import I16, I32
from fastact.backends.numba.scalars import mangled
from fastact.backends.numba.vectors import Vectors
from fastact.expr.graph import Expr, in_order

_SHORT_CONSTANTS = {n / 2 for n in range(-256, 257)}  # the usual ones of those with 8 bits


class _BFloat16(ir.Type):  # type: ignore[misc]
    """Which llvmlite lacks."""

    def _to_string(self) -> str:
        return "bfloat"


def widened(vectors: Vectors, bits: ir.Value, half: str) -> ir.Value:
    builder, integers = vectors.builder, vectors.integers
    if half == "float16":
        halves = builder.bitcast(bits, ir.VectorType(ir.HalfType(), vectors.lanes))
        # Without the fence LLVM picks among the halves, and converts again after each pick.
        return vectors.math("arithmetic.fence", builder.fpext(halves, vectors.type))
    return builder.bitcast(builder.shl(builder.zext(bits, integers), integers(16)), vectors.type)


def needs_rounding(result: Expr, inputs: Container[Expr], skips_rare: bool) -> bool:
    """Whether it does more than pick among these bfloat16 inputs and short constants."""
    exact: set[Expr] = set()
    for node in in_order([result]):
        match node.op:
            case "constant":
                is_exact = node.detail in _SHORT_CONSTANTS
            case "seam":
                is_exact = node.args[node.detail] in exact
            case "where":
                is_exact = exact.issuperset(node.args[1 + (skips_rare and node.is_rare_choice) :])
            case "at_least" | "at_most":
                is_exact = exact.issuperset(node.args)
            case _:
                is_exact = node in inputs
        if is_exact:
            exact.add(node)
    return result not in exact


def narrowed(vectors: Vectors, values: list[ir.Value], half: str, any_nan: bool) -> list[ir.Value]:
    """For an even number of registers. Unless `any_nan`, a NaN's low 16 bits must be 0."""
    builder, shorts = vectors.builder, ir.VectorType(I16, vectors.lanes)
    if half == "float16":
        halves = ir.VectorType(ir.HalfType(), vectors.lanes)
        return [builder.bitcast(builder.fptrunc(value, halves), shorts) for value in values]

    def exactly() -> list[ir.Value]:
        return high_halves(vectors, [_rounded(vectors, value, any_nan) for value in values])

    if "+avx512bf16" not in vectors.features:
        return exactly()
    # The instruction flushes subnormal numbers.
    brains, flags = (ir.VectorType(kind, vectors.lanes) for kind in (_BFloat16(), ir.IntType(1)))
    quick = (vectors.call("llvm.x86.avx512bf16.cvtneps2bf16.512", brains, v) for v in values)
    is_in = partial(vectors.call, f"llvm.is.fpclass.{mangled(vectors.type)}", flags)
    subnormal = [is_in(value, I32(0b10010000)) for value in values]
    return vectors.if_any(subnormal, exactly, [builder.bitcast(v, shorts) for v in quick])


def high_halves(vectors: Vectors, values: list[ir.Value]) -> list[ir.Value]:
    """Two registers take as many instructions to pack as one."""
    builder, integers, lanes = vectors.builder, vectors.integers, list(range(2 * vectors.lanes))
    shifted = (builder.lshr(builder.bitcast(value, integers), integers(16)) for value in values)
    pairs = (
        builder.trunc(vectors.shuffle(a, b, lanes), ir.VectorType(I16, len(lanes)))
        for a, b in batched(shifted, 2)
    )
    return [
        vectors.shuffle(p, p, list(own)) for p in pairs for own in batched(lanes, vectors.lanes)
    ]


def _rounded(vectors: Vectors, value: ir.Value, any_nan: bool) -> ir.Value:
    """Bits whose high half is the nearest bfloat16, with ties to even."""
    builder, integers = vectors.builder, vectors.integers
    bits = builder.bitcast(value, integers)
    is_odd = builder.and_(builder.lshr(bits, integers(16)), integers(1))
    rounded = builder.add(builder.add(bits, integers(0x7FFF)), is_odd)
    if any_nan:
        return builder.select(vectors.spellings["isnan"](value), integers(-1), rounded)
    return rounded
