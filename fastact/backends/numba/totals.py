"""Running maxima and sums. Each is held as one or two parts, in vectors of any width."""

from abc import ABC, abstractmethod

from llvmlite import ir

from fastact.backends.numba.vectors import Vectors
from fastact.expr.elementary import sum_error
from fastact.expr.graph import Expr

Parts = list[ir.Value]


class Total(ABC):
    identity: float

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        self.builder = vectors.builder
        self.empty = self.of(vectors.type(self.identity))

    @abstractmethod
    def of(self, values: ir.Value) -> Parts:
        """Each lane as a total of its own."""

    @abstractmethod
    def merge(self, a: Parts, b: Parts) -> Parts: ...

    @abstractmethod
    def rounded(self, parts: Parts) -> ir.Value: ...

    def across_lanes(self, parts: Parts) -> Parts:
        """Merge all lanes into one."""
        while half := parts[0].type.count // 2:
            low, high = (
                [self.vectors.shuffle(part, range(start, start + half)) for part in parts]
                for start in (0, half)
            )
            parts = self.merge(low, high)
        return parts


class Maximum(Total):
    identity = float("-inf")

    def of(self, values: ir.Value) -> Parts:
        return [values]

    def merge(self, a: Parts, b: Parts) -> Parts:
        return [self.vectors.bounded("<", a[0], b[0])]

    def rounded(self, parts: Parts) -> ir.Value:
        return parts[0]


class WideSum(Total):
    """float32, summed in float64."""

    identity = 0.0

    def of(self, values: ir.Value) -> Parts:
        return [self.builder.fpext(values, ir.VectorType(ir.DoubleType(), self.vectors.lanes))]

    def merge(self, a: Parts, b: Parts) -> Parts:
        return [self.builder.fadd(a[0], b[0])]

    def rounded(self, parts: Parts) -> ir.Value:
        return self.builder.fptrunc(parts[0], self.vectors.type)


class CompensatedSum(Total):
    """float64, with a second part that collects what each addition rounds away."""

    identity = 0.0

    def of(self, values: ir.Value) -> Parts:
        return [values, values.type(-0.0)]  # LLVM folds away adding -0, but not +0

    def merge(self, a: Parts, b: Parts) -> Parts:
        total = self.builder.fadd(a[0], b[0])
        error = self.vectors.inline(sum_error, a[0], b[0], total)
        return [total, self.builder.fadd(a[1], self.builder.fadd(b[1], error))]

    def rounded(self, parts: Parts) -> ir.Value:
        total, error = parts
        infinite = self.builder.fcmp_unordered("uno", error, error)
        return self.builder.select(infinite, total, self.builder.fadd(total, error))


def total_for(reduction: Expr, vectors: Vectors) -> Total:
    if reduction.op == "row_max":
        return Maximum(vectors)
    return WideSum(vectors) if reduction.format.bits == 32 else CompensatedSum(vectors)
