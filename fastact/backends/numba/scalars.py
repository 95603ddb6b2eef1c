"""The primitives, spelled in LLVM instructions that suit scalars and vectors alike."""

from functools import partial

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.emitter import I32, Emitter
from fastact.expr.formats import Format
from fastact.expr.graph import TABLE_SIZE, Column


def mangled(type: ir.Type) -> str:
    """A type as it stands in the name of an LLVM intrinsic."""
    if isinstance(type, ir.VectorType):
        return f"v{type.count}{type.element.intrinsic_name}"
    return str(type.intrinsic_name)


class Scalars(Emitter):
    def __init__(self, builder: ir.IRBuilder, format: Format, lanes: int | None = None) -> None:
        super().__init__(builder, format, lanes)
        # A user's fastmath=True passes over instructions that have a flag. This one is inert.
        exact = {"add": builder.fadd, "sub": builder.fsub, "mul": builder.fmul, "div": builder.fdiv}
        self.spellings |= {op: partial(emit, flags=("afn",)) for op, emit in exact.items()}
        self.spellings |= {
            "neg": builder.fneg,
            "fma": partial(self.math, "fma"),
            "abs": partial(self.math, "fabs"),
            "copysign": partial(self.math, "copysign"),
            "lookup": self.lookup,
        }

    def math(self, name: str, *args: ir.Value) -> ir.Value:
        return self.call(f"llvm.{name}.{mangled(self.type)}", self.type, *args)

    def lookup(self, key: ir.Value, column: Column) -> ir.Value:
        """By the key's low four bits, from memory."""
        builder, entries = self.builder, ir.ArrayType(self.scalar, TABLE_SIZE)(column.entries)
        name = f"fastact.table{len(builder.module.globals)}"
        table = cgutils.global_constant(builder, name, entries)  # LLVM merges the equal ones
        bits = builder.bitcast(key, ir.IntType(self.format.bits))
        return builder.load(
            builder.gep(table, [I32(0), builder.and_(bits, bits.type(TABLE_SIZE - 1))])
        )
