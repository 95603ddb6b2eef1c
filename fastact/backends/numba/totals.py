"""What totals need on vector registers."""

from llvmlite import ir

from fastact.backends.llvm.totals import CompensatedSum, Maximum, Parts, Sum, Total
from fastact.backends.numba.vectors import Vectors
from fastact.expr.graph import Expr


class WideSum(Sum):
    """float32, summed in float64."""

    def widened(self, values: ir.Value) -> Parts:
        return [self.builder.fpext(values, ir.VectorType(ir.DoubleType(), values.type.count))]

    def rounded(self, parts: Parts) -> ir.Value:
        return self.builder.fptrunc(parts[0], self.emitter.type)

    def remainder(self, parts: Parts) -> ir.Value:
        return self.rounded([self.builder.fsub(*parts, *self.widened(self.rounded(parts)))])


def kind_of(reduction: Expr) -> type[Total]:
    if reduction.op == "row_max":
        return Maximum
    return WideSum if reduction.format.bits == 32 else CompensatedSum


def is_narrow(reduction: Expr) -> bool:
    """Whether its totals are kept in float32."""
    return reduction.format.bits == 32 and kind_of(reduction) is not WideSum


def gathered(vectors: Vectors, total: Total, rows: list[Parts]) -> Parts:
    """From a register for each row, to one register with a lane for each row."""
    width = vectors.lanes
    while width := width // 2:
        # Two registers become one, in which each row has half as many lanes.
        pairs = zip(rows[:width], rows[width:], strict=True)
        parts = (
            [vectors.exchanged(p, q, width) for p, q in zip(*pair, strict=True)] for pair in pairs
        )
        rows = [total.merge(*map(list, zip(*halves, strict=True))) for halves in parts]
    return rows[0]
