"""A pytest plugin that runs the kernels for AVX-512 on a CPU with AVX2.

LLVM splits their vectors. The two instructions that they call by name get stand-ins, which follow
their documented results.
"""

import math

from llvmlite import ir

from fastact.backends.llvm.emitter import I16, I32
from fastact.backends.numba import compiler
from fastact.backends.numba.scalars import mangled
from fastact.backends.numba.subnormals import XeonVectors


class WideVectors(XeonVectors):
    def call(self, name, returns, *args):
        if "scalef" in name:
            x, n, rest, mask, _ = args
            where = self.builder.bitcast(mask, ir.VectorType(ir.IntType(1), self.lanes))
            return self.builder.select(where, self.scaled(x, n), rest)
        if "cvtneps2bf16" in name:
            return self.builder.bitcast(self.as_bfloat16(*args), returns)
        return super().call(name, returns, *args)

    def scaled(self, x, n):
        builder, spell, counts = self.builder, self.spellings, ir.VectorType(I32, self.lanes)
        suffix = f"{mangled(counts)}.{mangled(self.type)}"
        count = self.call(f"llvm.fptosi.sat.{suffix}", counts, self.math("floor", n))
        usual = self.call(f"llvm.ldexp.{mangled(self.type)}.{mangled(counts)}", self.type, x, count)
        factor = spell["at_least"](n, self.type(0.0))
        extreme = builder.select(spell["isnan"](x), factor, builder.fmul(x, factor))
        is_finite = spell["less"](self.math("fabs", n), self.type(math.inf))
        return builder.select(is_finite, usual, extreme)

    def as_bfloat16(self, x):
        builder, whole = self.builder, self.integers
        bits = builder.bitcast(x, whole)
        bias = builder.add(builder.and_(builder.lshr(bits, whole(16)), whole(1)), whole(0x7FFF))
        is_tiny = self.spellings["less"](self.math("fabs", x), self.type(2.0**-126))
        rounded = builder.select(
            is_tiny, builder.and_(bits, whole(-1 << 31)), builder.add(bits, bias)
        )
        chosen = builder.select(
            self.spellings["isnan"](x), builder.or_(bits, whole(1 << 22)), rounded
        )
        return builder.trunc(builder.lshr(chosen, whole(16)), ir.VectorType(I16, self.lanes))


def pytest_configure():
    real = compiler.target()
    as_a_xeon = [feature for feature in real.features if feature != "+sse4a"]  # it prefetches more
    wide = real._replace(features=[*as_a_xeon, "+avx512f", "+avx512bf16"])
    compiler.target, compiler.XeonVectors = lambda: wide, WideVectors
