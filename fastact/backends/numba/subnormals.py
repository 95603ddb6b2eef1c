"""The steps that meet subnormal numbers, spelled for Intel's CPUs. The bits are the same.

There, a register takes 150 cycles if in any lane a product has a subnormal operand or result,
`scalef` underflows, or normal numbers differ by a subnormal one. A sum with a subnormal term is
quick, and so are a masked lane and a conversion.
"""

from collections.abc import Sequence
from functools import partial, reduce

from llvmlite import ir

from fastact.backends.llvm.control import either
from fastact.backends.llvm.emitter import Values
from fastact.backends.numba.vectors import Vectors
from fastact.backends.numba.widening import PRODUCTS, Widening
from fastact.expr.formats import FLOAT32
from fastact.expr.graph import HINTS, IMITATIONS, Expr

SCALINGS = IMITATIONS.keys() - {"normal_ldexp"}  # whose results can be tiny


class Suspects(list[ir.Value]):
    """Registers, with a flag that is set if they may hold a tiny number other than 0."""

    def __init__(self, registers: list[ir.Value], flag: ir.Value) -> None:
        super().__init__(registers)
        self.flag = flag


class IntelVectors(Vectors):
    """Tests values where they can become tiny. If they are, float32 multiplies them in float64."""

    @property
    def tiny_exponent(self) -> int:
        """Above it, a modest factor leaves a number normal. A higher one slows wide inputs."""
        return self.format.min_exponent + self.format.precision // 2

    def emit(self, node: Expr, values: Values, registers: int) -> list[ir.Value]:
        if node.op in SCALINGS:
            return self._scaled(node, values, registers)
        if node.op == "sub" and node.args[1].detail == self.format.pedestal:
            raised = values[node.args[0]]
            flag = self._any_between(raised, self.format.pedestal, 2.0**self.tiny_exponent)
            return Suspects(self._off_the_pedestal(raised, flag), flag)
        made = super().emit(node, values, registers)
        if flags := _flags(_as_small_as(node), values):
            return Suspects(made, reduce(self.builder.or_, flags))
        if node.op == "often_tiny":
            return Suspects(made, self._any_between(made, 0, 2.0**self.tiny_exponent))
        return made

    def computed(self, node: Expr, values: Values, registers: int) -> list[ir.Value]:
        flags = _flags(node.args, values) if node.op in PRODUCTS else []
        return self._widened_if(flags, node.op, node, values, registers)

    def _widened_if(
        self, flags: list[ir.Value], product: str, node: Expr, values: Values, registers: int
    ) -> list[ir.Value]:
        plainly = partial(super().computed, node, values, registers)
        if not flags or self.format != FLOAT32:
            return plainly()
        widely = partial(Widening(self.builder, self.lanes, product).emit, node, values, registers)
        return either(self.builder, reduce(self.builder.or_, flags), widely, plainly, rare=True)

    def _scaled(self, node: Expr, values: Values, registers: int) -> Suspects:
        flag = self._any_between(values[node.args[1]], *self._tiny_powers(node))
        return Suspects(self._widened_if([flag], "mul", node, values, registers), flag)

    def _tiny_powers(self, scaling: Expr) -> tuple[int, int]:
        """Between these values of n, its result may be tiny. Below them it is 0."""
        format = self.format
        if scaling.op == "small_ldexp":
            return self.tiny_exponent + format.lift, format.min_exponent
        return self.tiny_exponent, format.min_exponent - format.lift - 1

    def _off_the_pedestal(self, raised: list[ir.Value], flag: ir.Value) -> list[ir.Value]:
        return either(
            self.builder,
            flag,
            lambda: list(map(self._off_in_halves, raised)),
            lambda: [self.builder.fsub(x, self._pinned(self.format.pedestal)) for x in raised],
            rare=True,
        )

    def _off_in_halves(self, x: ir.Value) -> ir.Value:
        """Where little is left, the pedestal comes off in two exact steps."""
        builder, pedestal = self.builder, self.format.pedestal
        half = self._pinned(pedestal / 2)
        edge = self._pinned(pedestal + 2.0**self.format.min_exponent)
        is_low = self.spellings["index_below"](x, edge)  # by bits, so a negative x is not
        less = builder.fsub(x, builder.select(is_low, half, self._pinned(pedestal)))
        return builder.select(is_low, builder.fsub(less, half), less)

    def _any_between(self, registers: list[ir.Value], near: float, far: float) -> ir.Value:
        """Whether a lane is strictly between these two, which are on one side of 0."""
        builder = self.builder
        before, end = self._bits(self._pinned(near), self._pinned(far))
        start = builder.add(before, self.integers(1))
        offsets = [builder.sub(bits, start) for bits in self._bits(*registers)]
        least = reduce(lambda a, b: builder.select(builder.icmp_unsigned("<", a, b), a, b), offsets)
        return self.in_any_lane([builder.icmp_unsigned("<", least, builder.sub(end, start))])


class XeonVectors(IntelVectors):
    """With `scalef`, and with masks, which cost less than a branch."""

    def _off_the_pedestal(self, raised: list[ir.Value], flag: ir.Value) -> list[ir.Value]:
        return list(map(self._off_in_halves, raised))

    def _scaled(self, node: Expr, values: Values, registers: int) -> Suspects:
        x, n = (values[arg] for arg in node.args[:2])
        near, far = self._tiny_powers(node)

        def carefully() -> list[ir.Value]:
            return [*map(partial(self._scaled_far, node.op), x, n), self._any_between(n, near, far)]

        def plainly() -> list[ir.Value]:
            return [*map(self.scalef, x, n), ir.IntType(1)(0)]

        is_low = self.in_any_lane([self.spellings["less"](each, self._pinned(near)) for each in n])
        *made, flag = either(self.builder, is_low, carefully, plainly, rare=True)
        return Suspects(made, flag)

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


def _flags(nodes: Sequence[Expr], values: Values) -> list[ir.Value]:
    return [own.flag for node in nodes if isinstance(own := values[node], Suspects)]


def _as_small_as(node: Expr) -> Sequence[Expr]:
    """The arguments that, if they are tiny, can make it so."""
    match node.op:
        case "add" | "sub" | "at_least":
            has_floor = any(arg.op == "constant" and arg.detail != 0 for arg in node.args)
            return () if has_floor else node.args
        case "fma":
            return node.args[2:]
        case "div" | "copysign":
            return node.args[:1]
        case op if op in ("mul", "neg", "abs", "at_most", "where", "seam", *HINTS):
            return node.usual_args
    return ()
