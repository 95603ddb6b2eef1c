"""The primitives, spelled in LLVM instructions that suit scalars and vectors alike."""

from functools import partial

from llvmlite import ir

from fastact.backends.llvm.emitter import Emitter
from fastact.expr.formats import Format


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
            "sqrt": partial(self.math, "sqrt"),
        }

    def math(self, name: str, *args: ir.Value) -> ir.Value:
        return self.call(f"llvm.{name}.{mangled(self.type)}", self.type, *args)
