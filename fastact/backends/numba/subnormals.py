"""The steps that make subnormal results, spelled for Xeons. The bits are the same.

There, a register takes 200 cycles if any lane underflows in `scalef`, or is a subnormal difference
of normal numbers. A sum with a subnormal term is quick, and so is a masked lane.
"""

from collections.abc import Callable

from llvmlite import ir

from fastact.backends.llvm.control import Variables
from fastact.backends.llvm.emitter import Values
from fastact.backends.numba.vectors import Vectors
from fastact.expr.graph import IMITATIONS, Expr


class XeonVectors(Vectors):
    def emit(self, node: Expr, values: Values, registers: int) -> list[ir.Value]:
        if node.op in IMITATIONS:
            x, n = (values[arg] for arg in node.args[:2])
            near_the_end = self._pinned(self.format.min_exponent + self.format.lift)
            return self._either(
                [self.spellings["less"](each, near_the_end) for each in n],
                lambda: [self._scaled_far(node.op, *pair) for pair in zip(x, n, strict=True)],
                lambda: list(map(self.scalef, x, n)),
            )
        if node.op == "sub" and node.args[1].detail == self.format.pedestal:
            return list(map(self._off_the_pedestal, values[node.args[0]]))
        return super().emit(node, values, registers)

    def _scaled_far(self, op: str, x: ir.Value, n: ir.Value) -> ir.Value:
        """A subnormal result is made from its bits, which count the smallest number."""
        builder, format = self.builder, self.format
        shift, most = format.precision - 1 - format.min_exponent, 2.0 ** (format.precision - 1)
        raised = builder.fadd(n, self.type(shift))
        if op == "ldexp":  # whose n has no end
            raised = self.spellings["at_least"](raised, self.type(-format.lift - 2.0))
        count = self.math("fabs", self.scalef(x, raised))
        bits = builder.sub(*self._bits(builder.fadd(count, self.type(most)), self.type(most)))
        subnormal = self.math("copysign", builder.bitcast(bits, self.type), x)
        is_normal = builder.fcmp_unordered(">=", count, self.type(most))
        return self.masked_scalef(x, n, is_normal, subnormal)

    def _off_the_pedestal(self, x: ir.Value) -> ir.Value:
        """Where little is left, in two exact halves."""
        builder, pedestal = self.builder, self.format.pedestal
        half = self._pinned(pedestal / 2)
        edge = self._pinned(pedestal + 2.0**self.format.min_exponent)
        is_low = self.spellings["index_below"](x, edge)  # by bits, so a negative x is not
        less = builder.fsub(x, builder.select(is_low, half, self._pinned(pedestal)))
        return builder.select(is_low, builder.fsub(less, half), less)

    def _either(
        self, conditions: list[ir.Value], *ways: Callable[[], list[ir.Value]]
    ) -> list[ir.Value]:
        """As `if_any`, except that the usual way does not run beside the first: it would stall."""
        found = Variables.new(self.builder, [self.type] * len(conditions))
        with self.builder.if_else(self.in_any_lane(conditions), likely=False) as branches:
            for branch, way in zip(branches, ways, strict=True):
                with branch:
                    found.write(way())
        return found.read()
