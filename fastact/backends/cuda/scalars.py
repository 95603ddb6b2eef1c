"""The primitives, spelled in PTX."""

from functools import partial

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.emitter import I32, Emitter
from fastact.expr.formats import Format
from fastact.expr.graph import TABLE_SIZE, Column

GLOBAL, SHARED = 1, 3  # NVVM's address spaces
_REGISTER_CLASSES = {"i16": "h", "i32": "r", "i64": "l", "float": "f", "double": "d"}


class Scalars(Emitter):
    def __init__(self, builder: ir.IRBuilder, format: Format) -> None:
        super().__init__(builder, format)
        self._tables: dict[int, ir.GlobalVariable] = {}
        # With a rounding mode named, ptxas does not fuse a product into a sum.
        rounded = {op: f"{op}.rn" for op in ("add", "sub", "mul", "div", "fma")}
        if format.rough:
            rounded |= {"div": "div.full", "rough_exp2": "ex2.approx.ftz"}
        for op, opcode in (rounded | {"neg": "neg", "abs": "abs", "copysign": "copysign"}).items():
            self.spellings[op] = partial(self.instruction, f"{opcode}.f{format.bits}", self.type)
        sign_first = self.spellings["copysign"]
        self.spellings["copysign"] = lambda magnitude, sign: sign_first(sign, magnitude)
        self.spellings["lookup"] = self._lookup

    def instruction(self, opcode: str, returns: ir.Type, *args: ir.Value) -> ir.Value:
        types = [returns, *(arg.type for arg in args)]
        text = f"{opcode} {', '.join(f'${i}' for i in range(len(types)))};"
        registers = "=" + ",".join(_REGISTER_CLASSES[str(type)] for type in types)
        assembly = ir.InlineAsm(ir.FunctionType(returns, types[1:]), text, registers)
        return self.builder.call(assembly, args, attrs=("readnone", "nounwind"))

    def high_product(self, a: ir.Value, b: ir.Value) -> ir.Value:
        return self.instruction(f"mul.hi.u{a.type.width}", a.type, a, b)

    def special(self, register: str) -> ir.Value:
        return self.call(f"llvm.nvvm.read.ptx.sreg.{register}", I32)

    def variable(self, name: str, type: ir.Type, space: int) -> ir.GlobalVariable:
        module = self.builder.module
        variable = cgutils.add_global_variable(module, type, name + str(len(module.globals)), space)
        variable.linkage, variable.align = "internal", 16
        return variable

    def _lookup(self, key: ir.Value, column: Column) -> ir.Value:
        """A row is read in 128-bit pieces, which LLVM shares between its columns.

        It is in global memory, because constant memory serves a warp one address at a time.
        """
        builder, lanes = self.builder, 128 // self.format.bits
        piece = ir.VectorType(self.scalar, lanes)
        if id(column.rows) not in self._tables:
            padded = [[*row, *[0.0] * (-len(row) % lanes)] for row in column.rows]
            pieces = [[row[i : i + lanes] for i in range(0, len(row), lanes)] for row in padded]
            shape = ir.ArrayType(ir.ArrayType(piece, len(pieces[0])), TABLE_SIZE)
            table = self._tables[id(column.rows)] = self.variable("table", shape, GLOBAL)
            table.global_constant, table.initializer = True, shape(pieces)
        row = builder.and_(builder.bitcast(key, self.integers), self.integers(TABLE_SIZE - 1))
        path = [I32(0), row, I32(column.place // lanes)]
        found = builder.load(builder.gep(self._tables[id(column.rows)], path), align=16)
        return builder.extract_element(found, I32(column.place % lanes))
