"""Lower a graph to LLVM values. A target adds the primitives that it spells its own way."""

from collections.abc import Callable, Iterable
from functools import partial, reduce

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.control import either
from fastact.expr.formats import Format
from fastact.expr.graph import HINTS, IMITATIONS, Expr, in_order

I8, I16, I32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)

type Values = dict[Expr, list[ir.Value]]
"""For each node, its value in each of the registers that are in flight."""


class Emitter:
    def __init__(self, builder: ir.IRBuilder, format: Format, lanes: int | None = None) -> None:
        """A register holds a vector of `lanes`, or a scalar."""
        self.builder, self.format = builder, format
        self.scalar = ir.FloatType() if format.bits == 32 else ir.DoubleType()
        self.type, self.integers = (
            element if lanes is None else ir.VectorType(element, lanes)
            for element in (self.scalar, ir.IntType(format.bits))
        )
        self.spellings: dict[str, Callable[..., ir.Value]] = {
            "less": partial(builder.fcmp_ordered, "<"),
            "less_equal": partial(builder.fcmp_ordered, "<="),
            "equal": partial(builder.fcmp_ordered, "=="),
            "isnan": lambda x: builder.fcmp_unordered("uno", x, x),
            "where": builder.select,
            "at_least": partial(self._bounded, "<"),
            "at_most": partial(self._bounded, ">"),
            "shift_left": partial(self._shifted, builder.shl),
            "shift_right": partial(self._shifted, builder.lshr),
            "bit_or": lambda a, b: builder.bitcast(builder.or_(*self._bits(a, b)), self.type),
            "same_index": lambda a, b: builder.icmp_unsigned("==", *self._bits(a, b)),
            "index_below": lambda a, b: builder.icmp_unsigned("<", *self._bits(a, b)),
            **{op: partial(self.inline, formula) for op, formula in IMITATIONS.items()},
            **dict.fromkeys(HINTS, lambda x: x),
        }

    def evaluate(self, roots: Iterable[Expr], known: Values, registers: int) -> Values:
        """Emit each step for all registers before the next, so that their latencies overlap."""
        values = dict(known)
        for node in in_order(roots, known, lean=True):
            if node not in known:
                values[node] = self.emit(node, values, registers)
        return values

    def emit(self, node: Expr, values: Values, registers: int) -> list[ir.Value]:
        if node.op == "constant":
            return [self.type(node.detail)] * registers
        if node.op == "seam":
            return values[node.args[node.detail]]
        if node.is_rare_choice:
            conditions, usual = (values[arg] for arg in node.usual_args)

            def choose() -> list[ir.Value]:
                rare = self.evaluate([node.args[1]], values, registers)[node.args[1]]
                return list(map(self.builder.select, conditions, rare, usual))

            return self.if_any(conditions, choose, usual)
        detail = () if node.detail is None else (node.detail,)
        operands = list(zip(*(values[arg] for arg in node.args), strict=True))
        # What is the same in several registers, such as a parameter, is emitted once.
        keys = [tuple(map(id, args)) for args in operands]
        distinct = dict(zip(keys, operands, strict=True))
        made = {key: self.spellings[node.op](*args, *detail) for key, args in distinct.items()}
        return [made[key] for key in keys]

    def if_any(
        self,
        conditions: list[ir.Value],
        then: Callable[[], list[ir.Value]],
        otherwise: list[ir.Value],
    ) -> list[ir.Value]:
        """What `then` emits, behind a branch that is taken if a condition holds in any lane."""
        is_needed = self.in_any_lane(conditions)
        return either(self.builder, is_needed, then, lambda: otherwise, rare=True)

    def in_any_lane(self, conditions: list[ir.Value]) -> ir.Value:
        lanes = reduce(self.builder.or_, conditions)
        bits = self.builder.bitcast(lanes, ir.IntType(getattr(lanes.type, "count", 1)))
        return cgutils.is_true(self.builder, bits)

    def inline(self, formula: Callable[..., Expr], *args: ir.Value) -> ir.Value:
        known = {Expr("input", self.format): [value] for value in args}
        result = formula(*known)
        return self.evaluate([result], known, 1)[result][0]

    def call(self, name: str, returns: ir.Type, *args: ir.Value) -> ir.Value:
        signature = ir.FunctionType(returns, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, args)

    def _bounded(self, beyond: str, x: ir.Value, bound: ir.Value) -> ir.Value:
        return self.builder.select(self.builder.fcmp_ordered(beyond, x, bound), bound, x)

    def _shifted(self, shift: Callable[..., ir.Value], x: ir.Value, count: int) -> ir.Value:
        return self.builder.bitcast(shift(*self._bits(x), self.integers(count)), self.type)

    def _bits(self, *values: ir.Value) -> list[ir.Value]:
        return [self.builder.bitcast(value, self.integers) for value in values]


def smaller(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


def larger(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.icmp_signed(">", a, b), a, b)
