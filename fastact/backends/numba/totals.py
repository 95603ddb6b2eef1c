"""Running maxima and sums. Each lane holds one, in one or two parts."""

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
        self.empty = self.widened(vectors.type(self.identity))

    @abstractmethod
    def combine(self, a: ir.Value, b: ir.Value) -> ir.Value:
        """The reduction's own operation."""

    def widened(self, values: ir.Value) -> Parts:
        return [values]

    def merge(self, a: Parts, b: Parts) -> Parts:
        return [self.combine(a[0], b[0])]

    def rounded(self, parts: Parts) -> ir.Value:
        return parts[0]

    def remainder(self, parts: Parts) -> ir.Value:
        return self.vectors.type(0.0)

    def of(self, terms: list[ir.Value]) -> Parts:
        """The total of one step's registers. Widening each of them would slow softmax by 15%."""
        while len(terms) > 1:
            terms = [*terms[2:], self.combine(terms[0], terms[1])]
        return self.widened(terms[0])

    def gathered(self, rows: list[Parts]) -> Parts:
        """From a register for each row, to one register with a lane for each row."""
        lanes = width = self.vectors.lanes
        while width := width // 2:
            # Two registers become one, in which each row has half as many lanes.
            low = [lane + lanes - width if lane & width else lane for lane in range(lanes)]
            high = [lane + width for lane in low]
            rows = [
                self.merge(self._shuffled(a, b, low), self._shuffled(a, b, high))
                for a, b in zip(rows[:width], rows[width:], strict=True)
            ]
        return rows[0]

    def _shuffled(self, a: Parts, b: Parts, order: list[int]) -> Parts:
        return [self.vectors.shuffle(p, q, order) for p, q in zip(a, b, strict=True)]


class Maximum(Total):
    identity = float("-inf")

    def combine(self, a: ir.Value, b: ir.Value) -> ir.Value:
        return self.vectors.bounded("<", a, b)


class Sum(Total):
    identity = 0.0

    def combine(self, a: ir.Value, b: ir.Value) -> ir.Value:
        return self.builder.fadd(a, b)


class WideSum(Sum):
    """float32, summed in float64."""

    def widened(self, values: ir.Value) -> Parts:
        return [self.builder.fpext(values, ir.VectorType(ir.DoubleType(), self.vectors.lanes))]

    def rounded(self, parts: Parts) -> ir.Value:
        return self.builder.fptrunc(parts[0], self.vectors.type)

    def remainder(self, parts: Parts) -> ir.Value:
        return self.rounded([self.builder.fsub(*parts, *self.widened(self.rounded(parts)))])


class CompensatedSum(Sum):
    """float64, with a second part that collects what each addition rounds away."""

    def widened(self, values: ir.Value) -> Parts:
        return [values, values.type(-0.0)]  # LLVM folds away adding -0, but not +0

    def merge(self, a: Parts, b: Parts) -> Parts:
        total = self.combine(a[0], b[0])
        error = self.vectors.inline(sum_error, a[0], b[0], total)
        return [total, self.combine(a[1], self.combine(b[1], error))]

    def rounded(self, parts: Parts) -> ir.Value:
        total, error = parts
        infinite = self.builder.fcmp_unordered("uno", error, error)
        return self.builder.select(infinite, total, self.combine(total, error))

    def remainder(self, parts: Parts) -> ir.Value:
        return self.vectors.inline(sum_error, *parts, self.rounded(parts))


def total_for(reduction: Expr, vectors: Vectors) -> Total:
    if reduction.op == "row_max":
        return Maximum(vectors)
    return WideSum(vectors) if reduction.format.bits == 32 else CompensatedSum(vectors)
