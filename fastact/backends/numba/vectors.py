"""The primitives, spelled in LLVM vector instructions."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from llvmlite import ir
from numba.core import cgutils

from fastact.expr.formats import Format
from fastact.expr.graph import TABLE_SIZE, Expr, in_order, ldexp_in_steps

I1, I8, I32 = ir.IntType(1), ir.IntType(8), ir.IntType(32)

Values = dict[Expr, list[ir.Value]]
"""For each node, its value in each of the registers that are in flight."""


def vector_bits(features: Sequence[str]) -> int:
    """The widest registers of a target with these LLVM features."""
    return 512 if "+avx512f" in features else 256 if "+avx" in features else 128


def mangled(vector: ir.VectorType) -> str:
    """A vector type as it stands in the name of an LLVM intrinsic."""
    return f"v{vector.count}{vector.element.intrinsic_name}"


class Vectors:
    """Emits instructions on full registers of one format."""

    def __init__(self, builder: ir.IRBuilder, format: Format, features: Sequence[str]) -> None:
        self.builder = builder
        self.format = format
        self.lanes = vector_bits(features) // format.bits
        self.scalar = ir.FloatType() if format.bits == 32 else ir.DoubleType()
        self.type = ir.VectorType(self.scalar, self.lanes)
        self.integers = ir.VectorType(ir.IntType(format.bits), self.lanes)
        self.avx512 = "+avx512f" in features
        self.avx2 = "+avx2" in features
        self.x86_suffix = "ps.512" if format.bits == 32 else "pd.512"
        self.spellings: dict[str, Callable[..., ir.Value]] = {
            "add": builder.fadd,
            "sub": builder.fsub,
            "mul": builder.fmul,
            "div": builder.fdiv,
            "neg": builder.fneg,
            "fma": partial(self.math, "fma"),
            "abs": partial(self.math, "fabs"),
            "copysign": partial(self.math, "copysign"),
            "less": partial(builder.fcmp_ordered, "<"),
            "less_equal": partial(builder.fcmp_ordered, "<="),
            "equal": partial(builder.fcmp_ordered, "=="),
            "isnan": lambda x: builder.fcmp_unordered("uno", x, x),
            "where": builder.select,
            "at_least": partial(self.bounded, "<"),
            "at_most": partial(self.bounded, ">"),
            "shift_left": partial(self.shifted, builder.shl),
            "shift_right": partial(self.shifted, builder.lshr),
            "ldexp": self.ldexp,
            "lookup": self.lookup,
            "parked": lambda x: x,
        }

    def evaluate(self, roots: Iterable[Expr], known: Values, registers: int) -> Values:
        """Emit each step for all registers before the next, so that their latencies overlap."""
        values = dict(known)
        for node in in_order(roots, known):
            if node.op == "constant":
                values[node] = [self.type(node.detail)] * registers
            elif node not in known:
                detail = () if node.detail is None else (node.detail,)
                operands = zip(*(values[arg] for arg in node.args), strict=True)
                values[node] = [self.spellings[node.op](*args, *detail) for args in operands]
        return values

    def inline(self, formula: Callable[..., Expr], *args: ir.Value) -> ir.Value:
        known = {Expr("input", self.format): [value] for value in args}
        result = formula(*known)
        return self.evaluate([result], known, 1)[result][0]

    def call(self, name: str, returns: ir.Type, *args: ir.Value) -> ir.Value:
        signature = ir.FunctionType(returns, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, args)

    def math(self, name: str, *args: ir.Value) -> ir.Value:
        return self.call(f"llvm.{name}.{mangled(self.type)}", self.type, *args)

    def bounded(self, beyond: str, x: ir.Value, bound: ir.Value) -> ir.Value:
        return self.builder.select(self.builder.fcmp_ordered(beyond, x, bound), bound, x)

    def shifted(self, shift: Callable[..., ir.Value], x: ir.Value, count: int) -> ir.Value:
        bits = shift(self.builder.bitcast(x, self.integers), self.integers(count))
        return self.builder.bitcast(bits, self.type)

    def ldexp(self, x: ir.Value, n: ir.Value) -> ir.Value:
        if self.avx512:
            every_lane, current_rounding = ir.IntType(self.lanes)(-1), I32(4)
            name = f"llvm.x86.avx512.mask.scalef.{self.x86_suffix}"
            return self.call(name, self.type, x, n, x, every_lane, current_rounding)
        return self.inline(ldexp_in_steps, x, n)

    def lookup(self, key: ir.Value, table: Sequence[float]) -> ir.Value:
        """table[the key's low four bits], by permuting registers where the table fits in two."""
        builder = self.builder
        index = builder.bitcast(key, self.integers)
        low, high = (self.type(list(part)) for part in (table[: self.lanes], table[-self.lanes :]))
        if self.avx512 and self.lanes == TABLE_SIZE:
            return self.call("llvm.x86.avx512.permvar.sf.512", self.type, low, index)
        if self.avx512:
            return self.call("llvm.x86.avx512.vpermi2var.pd.512", self.type, low, index, high)
        if self.avx2 and 2 * self.lanes == TABLE_SIZE:
            halves = (self.call("llvm.x86.avx2.permps", self.type, t, index) for t in (high, low))
            sign = builder.shl(index, self.integers(self.format.bits - 4))
            return builder.select(builder.icmp_signed("<", sign, self.integers(0)), *halves)
        entries = ir.ArrayType(self.scalar, TABLE_SIZE)(list(table))
        name = builder.module.get_unique_name("table")
        memory = cgutils.global_constant(builder, name, entries)
        index, found = builder.and_(index, self.integers(TABLE_SIZE - 1)), self.type(None)
        for lane in map(I32, range(self.lanes)):
            entry = builder.gep(memory, [I32(0), builder.extract_element(index, lane)])
            found = builder.insert_element(found, builder.load(entry), lane)
        return found

    def shuffle(self, a: ir.Value, b: ir.Value, order: list[int]) -> ir.Value:
        return self.builder.shuffle_vector(a, b, ir.VectorType(I32, len(order))(order))

    def splat(self, scalar: ir.Value) -> ir.Value:
        alone = self.builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, I32(0))
        return self.shuffle(alone, alone, [0] * self.lanes)

    def at_most(self, count: ir.Value, limit: int) -> ir.Value:
        bound = count.type(limit)
        return self.builder.select(self.builder.icmp_signed("<", count, bound), count, bound)

    def first_lanes(self, count: ir.Value) -> ir.Value:
        """The mask of the first `count` lanes. It must fit in 32 bits."""
        counts = self.splat(self.builder.trunc(count, I32))
        return self.builder.icmp_signed("<", counts.type(list(range(self.lanes))), counts)

    def load(self, address: ir.Value, vector: ir.Type, mask: ir.Value | None = None) -> ir.Value:
        """Lanes outside the mask read as 0, and their memory is not touched."""
        pointer = self.builder.bitcast(address, vector.as_pointer())
        if mask is None:
            return self.builder.load(pointer, align=1)
        name = f"llvm.masked.load.{mangled(vector)}.p0"
        return self.call(name, vector, pointer, I32(1), mask, vector(None))

    def store(self, address: ir.Value, value: ir.Value, mask: ir.Value | None = None) -> None:
        pointer = self.builder.bitcast(address, value.type.as_pointer())
        if mask is None:
            self.builder.store(value, pointer, align=1)
        else:
            name = f"llvm.masked.store.{mangled(value.type)}.p0"
            self.call(name, ir.VoidType(), value, pointer, I32(1), mask)

    def prefetch(self, address: ir.Value, ahead: int) -> None:
        """Start reading the memory this many bytes on. It need not exist."""
        pointer = self.builder.gep(self.builder.bitcast(address, I8.as_pointer()), [I32(ahead)])
        for_reading, into_l1, as_data = I32(0), I32(3), I32(1)
        self.call("llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, into_l1, as_data)
