"""Products of float32, made in float64, where none is subnormal. They round to the same bits."""

import math
from collections.abc import Callable
from functools import partial

from llvmlite import ir

from fastact.backends.numba.scalars import Scalars, mangled
from fastact.expr.elementary import sum_error
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.graph import Expr, apply, where


def _sum_to_odd(a: Expr, b: Expr) -> Expr:
    """Cut off, with the last bit set unless it is exact. A nearest sum would round twice."""
    total = a + b
    error = sum_error(a, b, total)
    cut = where(error * total < 0, total * (1 - 2.0**-FLOAT64.precision), total)
    return where(abs(error) > 0, apply("bit_or", cut, math.ulp(0)), total)


PRODUCTS: dict[str, Callable[..., Expr]] = {
    "mul": lambda a, b: a * b,
    "fma": lambda a, b, c: _sum_to_odd(a * b, c),
}


class Widening(Scalars):
    def __init__(self, builder: ir.IRBuilder, lanes: int, product: str) -> None:
        """It spells this one of the PRODUCTS so, and all else as usual."""
        super().__init__(builder, FLOAT32, lanes)
        self._wide = Scalars(builder, FLOAT64, lanes)
        self.spellings[product] = partial(self._in_float64, PRODUCTS[product])

    def _in_float64(self, formula: Callable[..., Expr], *operands: ir.Value) -> ir.Value:
        builder, wide = self.builder, self._wide.type
        fence = f"llvm.arithmetic.fence.{mangled(wide)}"  # or LLVM narrows the product again
        widened = [self.call(fence, wide, builder.fpext(x, wide)) for x in operands]
        return builder.fptrunc(self._wide.inline(formula, *widened), self.type)
