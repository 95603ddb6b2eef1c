"""Load and store the first `count` lanes of a register, and touch no other memory.

The count may be below 0, or above the number of lanes. Where masks are slow or missing, the lanes
move in pieces, one for each bit of the count. A masked store takes Zen 3 twice as long as that.
"""

from collections.abc import Iterator

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.control import Variables
from fastact.backends.llvm.emitter import I32
from fastact.backends.numba.scalars import mangled
from fastact.backends.numba.vectors import Vectors


def load_first(vectors: Vectors, address: ir.Value, vector: ir.Type, count: ir.Value) -> ir.Value:
    """The other lanes read as 0."""
    builder, lanes = vectors.builder, vectors.lanes
    if ("+avx" if vector.element == vectors.scalar else "+avx512f") in vectors.features:
        pointer, mask = builder.bitcast(address, vector.as_pointer()), vectors.first_lanes(count)
        name = f"llvm.masked.load.{mangled(vector)}.p0"
        return vectors.call(name, vector, pointer, I32(1), mask, vector(None))
    found = Variables.new(builder, [vector]).write([vector(None)])
    for size, start in _pieces(vectors, address, count, smallest_first=True):
        piece = vectors.load(start, ir.VectorType(vector.element, size))
        piece = vectors.shuffle(piece, piece, [lane % size for lane in range(lanes)])
        in_front = [*range(size), *range(lanes, 2 * lanes - size)]
        found.write([vectors.shuffle(piece, found.read()[0], in_front)])
    return found.read()[0]


def store_first(vectors: Vectors, address: ir.Value, value: ir.Value, count: ir.Value) -> None:
    builder, lanes = vectors.builder, vectors.lanes
    if "+avx512f" in vectors.features:
        pointer, mask = (
            builder.bitcast(address, value.type.as_pointer()),
            vectors.first_lanes(count),
        )
        name = f"llvm.masked.store.{mangled(value.type)}.p0"
        vectors.call(name, ir.VoidType(), value, pointer, I32(1), mask)
        return
    left = Variables.new(builder, [value.type]).write([value])
    for size, start in _pieces(vectors, address, count, smallest_first=False):
        (rest,) = left.read()
        vectors.store(start, vectors.shuffle(rest, rest, list(range(size))))
        left.write([vectors.shuffle(rest, rest, [lane % size + size for lane in range(lanes)])])


def _pieces(
    vectors: Vectors, address: ir.Value, count: ir.Value, smallest_first: bool
) -> Iterator[tuple[int, ir.Value]]:
    """Yields each piece's size and address, inside a test of whether the count has that bit."""
    builder, lanes = vectors.builder, vectors.lanes
    sizes = sorted((1 << bit for bit in range(lanes.bit_length() - 1)), reverse=not smallest_first)
    with builder.if_else(builder.icmp_signed("<", count, count.type(lanes))) as (part, whole):
        with whole:
            yield lanes, address
        with part, builder.if_then(builder.icmp_signed(">", count, count.type(0))):
            for size in sizes:
                with builder.if_then(
                    cgutils.is_true(builder, builder.and_(count, count.type(size)))
                ):
                    yield size, builder.gep(address, [builder.and_(count, count.type(-2 * size))])
