"""What each PTX instruction computes, on NumPy arrays with an element for each thread.

An opcode that is not here is an error. That includes add, sub and mul on floats without `.rn`,
which ptxas would be free to fuse.
"""

import operator

import numba
import numpy as np
from ml_dtypes import bfloat16
from numba.extending import intrinsic

TYPES = {"pred": np.dtype(bool), "bf16": np.dtype(bfloat16)} | {
    f"{letter}{bits}": np.dtype(f"{kind}{bits // 8}")
    for letter, kind in {"b": "u", "u": "u", "s": "i", "f": "f"}.items()
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("f", 8)
}


@intrinsic
def _fused(_, a, b, c):
    return a(a, b, c), lambda context, builder, signature, args: builder.fma(*args)


@numba.vectorize(["f4(f4, f4, f4)", "f8(f8, f8, f8)"])
def fma(a, b, c):
    return _fused(a, b, c)


def roughly(exact):
    """The hardware's approximations are within 2 ULP. Be that far off."""
    return exact * np.float32(1 + 2**-22)


def flushed(x):
    return np.where(abs(x) < np.finfo(x.dtype).smallest_normal, 0 * x, x)


def widened(x):
    return x.astype(f"{x.dtype.kind}{2 * x.itemsize}")


def high_product(a, b):
    return (a.astype(object) * b.astype(object) >> 8 * a.itemsize).astype(a.dtype)


def permuted_bytes(low, high, selector):
    assert not (selector & 0x8888).any()  # that would spread a byte's sign
    pool = widened(high) << 32 | low
    return sum((pool >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i for i in range(4)).astype("u4")


ON_FLOATS = {
    "add.rn": operator.add,
    "sub.rn": operator.sub,
    "mul.rn": operator.mul,
    "div.rn": operator.truediv,
    "fma.rn": fma,
    "sqrt.rn": np.sqrt,
    "sqrt.approx": lambda x: roughly(np.sqrt(x)),
    "div.full": lambda a, b: roughly(a / b),
    "ex2.approx.ftz": lambda x: flushed(roughly(np.exp2(x))),
    "neg": operator.neg,
    "abs": abs,
    "copysign": lambda sign, magnitude: np.copysign(magnitude, sign),
    "max.NaN": np.maximum,
    "min.NaN": np.minimum,
    "mov": lambda x: x,
}

ON_INTEGERS = {
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "mul.lo": operator.mul,
    "mul.hi": high_product,
    "mul.wide": lambda a, b: widened(a) * widened(b),
    "mad.lo": lambda a, b, c: a * b + c,
    "min": np.minimum,
    "max": np.maximum,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "prmt": permuted_bytes,
    "bfi": lambda field, base, start, length: (
        base & ~(mask := ((np.ones_like(base) << length) - 1) << start) | field << start & mask
    ),
    "bfe": lambda x, start, length: (
        x << (8 * x.itemsize - start - length) >> (8 * x.itemsize - length)
    ),
    "mov": lambda x: x,
}


def _unordered(a, b):
    return (a != a) | (b != b)


_ORDERED = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
_ORDERED["ne"] = lambda a, b: (a < b) | (a > b)

COMPARISONS = _ORDERED | {
    "nan": _unordered,
    "num": lambda a, b: ~_unordered(a, b),
    **{f"{k}u": lambda a, b, f=f: f(a, b) | _unordered(a, b) for k, f in _ORDERED.items()},
}
