"""Whole registers: the primitives that have instructions of their own there, and memory."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from llvmlite import ir

from fastact.backends.llvm.emitter import I8, I16, I32, Values
from fastact.backends.numba.scalars import Scalars
from fastact.expr.formats import Format
from fastact.expr.graph import IMITATIONS, Expr

SLOW = ("add", "sub", "mul", "fma", "div", "sqrt")  # whose latency other work should hide


def vector_bits(features: Sequence[str]) -> int:
    """The widest registers of a target with these LLVM features."""
    return 512 if "+avx512f" in features else 256 if "+avx" in features else 128


def is_intel(features: Sequence[str]) -> bool:
    """From Haswell on."""
    return "+avx2" in features and "+sse4a" not in features  # which only AMD has


def is_xeon(features: Sequence[str]) -> bool:
    return is_intel(features) and "+avx512f" in features


def takes_a_branch(node: Expr) -> bool:
    return node.is_rare_choice or bool(node.scaling)


class Vectors(Scalars):
    """Emits instructions on full registers of one format."""

    def __init__(self, builder: ir.IRBuilder, format: Format, features: Sequence[str]) -> None:
        self.features = features
        self.lanes = vector_bits(features) // format.bits
        super().__init__(builder, format, self.lanes)
        self._pinned = cache(self._pin)
        self._escape: ir.Block | None = None
        self.has_few_registers = "+avx" in features and "+avx512f" not in features
        if "+avx512f" in features:
            self.spellings |= dict.fromkeys(IMITATIONS, self.scalef)

    def emit(self, node: Expr, values: Values, registers: int) -> list[ir.Value]:
        if node.op == "constant" and abs(node.detail) not in (0, 1, math.inf):
            return [self._pinned(node.detail)] * registers
        if scaling := node.scaling:
            x, factor = scaling
            is_not_one = self.builder.fcmp_unordered("!=", values[factor][0], self.type(1))
            scaled = partial(self.computed, node, values, registers)
            return self.if_any([is_not_one], scaled, values[x])
        return self.computed(node, values, registers)

    def computed(self, node: Expr, values: Values, registers: int) -> list[ir.Value]:
        made = super().emit(node, values, registers)
        if self.has_few_registers and node.op in SLOW and made[0] is not made[-1]:
            self._keep_in_step(made)
        return made

    @contextmanager
    def escaping_to(self, block: ir.Block | None) -> Iterator[None]:
        """Where a branch would be taken, jump to this block instead, and do not come back."""
        self._escape = block
        yield
        self._escape = None

    def if_any(
        self,
        conditions: list[ir.Value],
        then: Callable[[], list[ir.Value]],
        otherwise: list[ir.Value],
    ) -> list[ir.Value]:
        if self._escape is None:
            return super().if_any(conditions, then, otherwise)
        with self.builder.if_then(self.in_any_lane(conditions), likely=False):
            self.builder.branch(self._escape)
        return otherwise

    def _keep_in_step(self, registers: list[ir.Value]) -> None:
        """Or LLVM runs their chains one after another, to save registers. That costs up to 25%."""
        use = ir.InlineAsm(ir.FunctionType(ir.VoidType(), [self.type]), "", "x", side_effect=True)
        for register in registers:
            self.builder.call(use, [register])

    def _pin(self, constant: float) -> ir.Value:
        """Or LLVM would make it anew in each turn of a loop, rather than spill."""
        builder, bits = self.builder, self.integers.element
        with builder.goto_entry_block():
            hidden = self.hidden(builder.bitcast(self.scalar(constant), bits), "r")
            return self.splat(builder.bitcast(hidden, self.scalar))

    def hidden(self, value: ir.Value, register_class: str) -> ir.Value:
        """The value, in a register of this class, where LLVM cannot see how it was made."""
        hide = ir.InlineAsm(ir.FunctionType(value.type, [value.type]), "", f"={register_class},0")
        return self.builder.call(hide, [value], attrs=("readnone", "nounwind"))

    def scalef(self, x: ir.Value, n: ir.Value, *_: ir.Value) -> ir.Value:
        return self.masked_scalef(x, n, ir.VectorType(ir.IntType(1), self.lanes)(1), x)

    def masked_scalef(self, x: ir.Value, n: ir.Value, where: ir.Value, rest: ir.Value) -> ir.Value:
        mask, current_rounding = self.builder.bitcast(where, ir.IntType(self.lanes)), I32(4)
        name = f"llvm.x86.avx512.mask.scalef.{'ps' if self.format.bits == 32 else 'pd'}.512"
        return self.call(name, self.type, x, n, rest, mask, current_rounding)

    def shuffle(self, a: ir.Value, b: ir.Value, order: list[int]) -> ir.Value:
        return self.builder.shuffle_vector(a, b, ir.VectorType(I32, len(order))(order))

    def exchanged(self, a: ir.Value, b: ir.Value, width: int) -> tuple[ir.Value, ir.Value]:
        """With every second run of `width` lanes in a swapped for the run before it in b."""
        lanes = self.lanes
        low = [lane + lanes - width if lane & width else lane for lane in range(lanes)]
        return self.shuffle(a, b, low), self.shuffle(a, b, [lane + width for lane in low])

    def splat(self, scalar: ir.Value) -> ir.Value:
        alone = self.builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, I32(0))
        return self.shuffle(alone, alone, [0] * self.lanes)

    def load(self, address: ir.Value, vector: ir.Type) -> ir.Value:
        return self.builder.load(self.builder.bitcast(address, vector.as_pointer()), align=1)

    def store(self, address: ir.Value, value: ir.Value) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def store_uncached(self, address: ir.Value, value: ir.Value) -> None:
        """Around the caches. The address must be a multiple of the value's size."""
        builder, size = self.builder, 2 if value.type.element == I16 else self.format.bits // 8
        pointer = builder.bitcast(address, value.type.as_pointer())
        store = builder.store(value, pointer, align=size * self.lanes)
        store.set_metadata("nontemporal", builder.module.add_metadata([I32(1)]))

    def prefetch(self, address: ir.Value, ahead: ir.Value) -> None:
        """Start reading the memory this many bytes on. It need not exist."""
        pointer = self.builder.gep(self.builder.bitcast(address, I8.as_pointer()), [ahead])
        for_reading, into_l1, as_data = I32(0), I32(3), I32(1)
        self.call("llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, into_l1, as_data)
