"""Convert registers of float32 to and from the bits of a half type."""

from collections.abc import Container
from functools import partial
from itertools import batched, chain

from llvmlite import ir

from fastact.backends.llvm.emitter import I16, I32
from fastact.backends.numba.scalars import mangled
from fastact.backends.numba.vectors import Vectors
from fastact.expr.graph import Expr, in_order

HIGH = -1 << 16  # the half of a float32 that is a bfloat16
_SHORT_CONSTANTS = {n / 2 for n in range(-256, 257)}  # the usual ones of those with 8 bits


class _BFloat16(ir.Type):  # type: ignore[misc]
    """Which llvmlite lacks."""

    def _to_string(self) -> str:
        return "bfloat"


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


class Halves:
    """Takes an even number of registers at a time."""

    def __init__(self, vectors: Vectors, any_nan: bool, may_reorder: bool) -> None:
        """Unless `any_nan`, a NaN's low 16 bits must be 0."""
        self.vectors, self.builder, self.any_nan = vectors, vectors.builder, any_nan
        self.has_instruction = "+avx512bf16" in vectors.features
        self.alternates = may_reorder and not self.has_instruction
        """Whether even bfloat16s go to one register and odd to the next, with no shuffles."""

    def places(self) -> list[int]:
        """Where in memory the lanes of two registers come from."""
        places = list(range(2 * self.vectors.lanes))
        return places[::2] + places[1::2] if self.alternates else places

    def widened(self, registers: list[ir.Value], half: str) -> list[ir.Value]:
        builder, vectors, integers = self.builder, self.vectors, self.vectors.integers
        if half == "float16":
            halves = (builder.bitcast(bits, self._vector(ir.HalfType())) for bits in registers)
            # Without the fence LLVM picks among the halves, and converts again after each pick.
            return [
                vectors.math("arithmetic.fence", builder.fpext(h, vectors.type)) for h in halves
            ]
        if self.alternates:
            pairs = (builder.bitcast(pair, integers) for pair in self._joined(registers))
            both = ((builder.shl(p, integers(16)), builder.and_(p, integers(HIGH))) for p in pairs)
            wide = list(chain.from_iterable(both))
        else:
            wide = [builder.shl(builder.zext(bits, integers), integers(16)) for bits in registers]
        return [builder.bitcast(bits, vectors.type) for bits in wide]

    def narrowed(self, values: list[ir.Value], half: str) -> list[ir.Value]:
        builder, vectors, shorts = self.builder, self.vectors, self._vector(I16)
        if half == "float16":
            halves = (builder.fptrunc(value, self._vector(ir.HalfType())) for value in values)
            found = [builder.bitcast(each, shorts) for each in halves]
            # On Zen 3, converting straight into memory takes twice as long.
            return [vectors.hidden(v, "v") for v in found] if "+avx" in vectors.features else found

        def exactly() -> list[ir.Value]:
            return self.truncated(list(map(self._rounded, values)))

        if not self.has_instruction:
            return exactly()
        # The instruction flushes subnormal numbers. Other lanes keep its bits, a NaN's included.
        brains, flags = self._vector(_BFloat16()), self._vector(ir.IntType(1))
        convert = partial(vectors.call, "llvm.x86.avx512bf16.cvtneps2bf16.512", brains)
        quick = [builder.bitcast(convert(value), shorts) for value in values]
        is_in = partial(vectors.call, f"llvm.is.fpclass.{mangled(vectors.type)}", flags)
        subnormal = [is_in(value, I32(0b10010000)) for value in values]
        return vectors.if_any(
            subnormal, lambda: list(map(builder.select, subnormal, exactly(), quick)), quick
        )

    def truncated(self, values: list[ir.Value]) -> list[ir.Value]:
        """To bfloat16. Two registers take as many instructions to pack as one."""
        builder, integers, lanes = self.builder, self.vectors.integers, self.vectors.lanes
        bits = [builder.bitcast(value, integers) for value in values]
        shorts = ir.VectorType(I16, 2 * lanes)
        if self.alternates:
            words = (
                builder.or_(builder.lshr(even, integers(16)), builder.and_(odd, integers(HIGH)))
                for even, odd in batched(bits, 2)
            )
            pairs = [builder.bitcast(each, shorts) for each in words]
        else:
            shifted = [builder.lshr(each, integers(16)) for each in bits]
            pairs = [builder.trunc(pair, shorts) for pair in self._joined(shifted)]
        halves = list(map(list, batched(range(2 * lanes), lanes)))
        return [self.vectors.shuffle(pair, pair, own) for pair in pairs for own in halves]

    def _rounded(self, value: ir.Value) -> ir.Value:
        """Bits whose high half is the nearest bfloat16, with ties to even."""
        builder, integers = self.builder, self.vectors.integers
        bits = builder.bitcast(value, integers)
        is_odd = builder.and_(builder.lshr(bits, integers(16)), integers(1))
        rounded = builder.add(builder.add(bits, integers(0x7FFF)), is_odd)
        if self.any_nan:
            return builder.select(self.vectors.spellings["isnan"](value), integers(-1), rounded)
        return rounded

    def _joined(self, registers: list[ir.Value]) -> list[ir.Value]:
        lanes = list(range(2 * self.vectors.lanes))
        return [self.vectors.shuffle(a, b, lanes) for a, b in batched(registers, 2)]

    def _vector(self, element: ir.Type) -> ir.VectorType:
        return ir.VectorType(element, self.vectors.lanes)
