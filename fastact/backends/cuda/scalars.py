"""The primitives, spelled in PTX."""

from collections.abc import Callable
from functools import partial

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.emitter import I32, Emitter
from fastact.expr.formats import Format

GLOBAL, SHARED = 1, 3  # NVVM's address spaces
_REGISTER_CLASSES = {"i16": "h", "i32": "r", "i64": "l", "float": "f", "double": "d"}


class Scalars(Emitter):
    def __init__(self, builder: ir.IRBuilder, format: Format, has_rows: bool = False) -> None:
        super().__init__(builder, format)
        self.has_rows = has_rows
        # With a rounding mode named, ptxas does not fuse a product into a sum.
        rounded = {op: f"{op}.rn" for op in ("add", "sub", "mul", "div", "fma", "sqrt")}
        if format.rough:
            rounded |= {"div": "div.full", "sqrt": "sqrt.approx", "rough_exp2": "ex2.approx.ftz"}
        for op, opcode in (rounded | {"neg": "neg", "abs": "abs", "copysign": "copysign"}).items():
            self.spellings[op] = partial(self.instruction, f"{opcode}.f{format.bits}", self.type)
        sign_first = self.spellings["copysign"]
        self.spellings["copysign"] = lambda magnitude, sign: sign_first(sign, magnitude)

    def if_any(
        self,
        conditions: list[ir.Value],
        then: Callable[[], list[ir.Value]],
        otherwise: list[ir.Value],
    ) -> list[ir.Value]:
        # After a branch that may part a warp, sm_80's shuffles become calls, and registers spill.
        return then() if self.has_rows else super().if_any(conditions, then, otherwise)

    def instruction(self, opcode: str, returns: ir.Type, *args: ir.Value) -> ir.Value:
        types = [returns, *(arg.type for arg in args)]
        text = f"{opcode} {', '.join(f'${i}' for i in range(len(types)))};"
        registers = "=" + ",".join(_REGISTER_CLASSES[str(type)] for type in types)
        assembly = ir.InlineAsm(ir.FunctionType(returns, types[1:]), text, registers)
        return self.builder.call(assembly, args, attrs=("readnone", "nounwind"))

    def effect(self, text: str, *args: ir.Value) -> None:
        """An instruction that stays in order with memory accesses."""
        types = [arg.type for arg in args]
        registers = ",".join([*(_REGISTER_CLASSES[str(type)] for type in types), "~{memory}"])
        assembly = ir.InlineAsm(ir.FunctionType(ir.VoidType(), types), text + ";", registers, True)
        self.builder.call(assembly, args, attrs=("convergent", "nounwind"))

    def high_product(self, a: ir.Value, b: ir.Value) -> ir.Value:
        return self.instruction(f"mul.hi.u{a.type.width}", a.type, a, b)

    def special(self, register: str) -> ir.Value:
        return self.call(f"llvm.nvvm.read.ptx.sreg.{register}", I32)

    def variable(self, name: str, type: ir.Type, space: int) -> ir.GlobalVariable:
        module = self.builder.module
        variable = cgutils.add_global_variable(module, type, name + str(len(module.globals)), space)
        variable.linkage, variable.align = "internal", 16
        return variable
