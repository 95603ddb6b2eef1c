"""Running maxima and sums. Each lane holds one, in one or two parts."""

from abc import ABC, abstractmethod

from llvmlite import ir

from fastact.backends.llvm.emitter import Emitter
from fastact.expr.elementary import sum_error
from fastact.expr.graph import Expr

PLAIN_TERMS = 4  # are combined in their own type. Widening each would slow softmax by 15%.

type Parts = list[ir.Value]


class Total(ABC):
    identity: float

    def __init__(self, emitter: Emitter) -> None:
        self.emitter = emitter
        self.builder = emitter.builder
        self.empty = self.widened(emitter.type(self.identity))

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
        return self.emitter.type(0.0)

    def read(self, node: Expr, parts: Parts) -> ir.Value:
        """The reduction, or its remainder."""
        return self.remainder(parts) if node.op == "remainder" else self.rounded(parts)

    def of(self, terms: list[ir.Value]) -> Parts:
        if len(terms) > PLAIN_TERMS:
            return self.merge(self.of(terms[:-PLAIN_TERMS]), self.of(terms[-PLAIN_TERMS:]))
        while len(terms) > 1:
            terms = [*terms[2:], self.combine(terms[0], terms[1])]
        return self.widened(terms[0])


class Maximum(Total):
    identity = float("-inf")

    def combine(self, a: ir.Value, b: ir.Value) -> ir.Value:
        return self.emitter.spellings["at_least"](a, b)


class Sum(Total):
    identity = 0.0

    def combine(self, a: ir.Value, b: ir.Value) -> ir.Value:
        return self.emitter.spellings["add"](a, b)


class CompensatedSum(Sum):
    """With a second part that collects what each addition rounds away."""

    def widened(self, values: ir.Value) -> Parts:
        return [values, values.type(-0.0)]  # LLVM folds away adding -0, but not +0

    def merge(self, a: Parts, b: Parts) -> Parts:
        total = self.combine(a[0], b[0])
        error = self.emitter.inline(sum_error, a[0], b[0], total)
        return [total, self.combine(self.combine(a[1], b[1]), error)]

    def rounded(self, parts: Parts) -> ir.Value:
        total, error = parts
        infinite = self.builder.fcmp_unordered("uno", error, error)
        return self.builder.select(infinite, total, self.combine(total, error))

    def remainder(self, parts: Parts) -> ir.Value:
        return self.emitter.inline(sum_error, *parts, self.rounded(parts))
