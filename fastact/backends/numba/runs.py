"""Load and store a run of registers: all of it, or the first `count` lanes and no other memory.

Where masks are slow or missing, those lanes move in pieces, one for each bit of the count. On
Zen 3, masked stores make short lines take twice as long.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.control import Variables, either
from fastact.backends.llvm.emitter import I32
from fastact.backends.numba.scalars import mangled
from fastact.backends.numba.vectors import Vectors


def masks(vectors: Vectors, count: ir.Value, places: Iterable[int]) -> list[ir.Value]:
    """For each register, whether its lanes' places in the run are under the count."""
    counts = vectors.splat(vectors.builder.trunc(count, I32))
    each = batched(places, vectors.lanes)
    return [vectors.builder.icmp_signed("<", counts.type(list(own)), counts) for own in each]


def load_run(
    vectors: Vectors, start: ir.Value, vector: ir.VectorType, registers: int, count: ir.Value | None
) -> list[ir.Value]:
    """Lanes past the count read as 0."""
    pointers = _pointers(vectors, start, vector, registers)
    if count is None:
        return [vectors.load(pointer, vector) for pointer in pointers]
    if ("+avx" if vector.element == vectors.scalar else "+avx512f") in vectors.features:
        name = f"llvm.masked.load.{mangled(vector)}.p0"
        pairs = zip(pointers, masks(vectors, count, range(registers * vectors.lanes)), strict=True)
        return [vectors.call(name, vector, at, I32(1), mask, vector(None)) for at, mask in pairs]
    return either(
        vectors.builder,
        _fills(vectors, count, registers),
        lambda: load_run(vectors, start, vector, registers, None),
        lambda: _load_pieces(vectors, start, vector.element, registers, count),
    )


def store_run(
    vectors: Vectors, start: ir.Value, values: list[ir.Value], count: ir.Value | None
) -> None:
    """With a count, there must be two registers."""
    pointers = _pointers(vectors, start, values[0].type, len(values))
    if count is None:
        for pointer, value in zip(pointers, values, strict=True):
            vectors.store(pointer, value)
    elif "+avx512f" in vectors.features:
        name = f"llvm.masked.store.{mangled(values[0].type)}.p0"
        within = masks(vectors, count, range(len(values) * vectors.lanes))
        for at, value, mask in zip(pointers, values, within, strict=True):
            vectors.call(name, ir.VoidType(), value, at, I32(1), mask)
    else:
        with vectors.builder.if_else(_fills(vectors, count, len(values))) as (whole, part):
            with whole:
                store_run(vectors, start, values, None)
            with part:
                _store_pieces(vectors, start, values, count)


def store_whole_run(
    vectors: Vectors, start: ir.Value, values: list[ir.Value], uncached: ir.Value
) -> None:
    pointers = _pointers(vectors, start, values[0].type, len(values))
    with vectors.builder.if_else(uncached, likely=False) as branches:
        for branch, store in zip(branches, (vectors.store_uncached, vectors.store), strict=True):
            with branch:
                for pointer, value in zip(pointers, values, strict=True):
                    store(pointer, value)


def _load_pieces(
    vectors: Vectors, start: ir.Value, item: ir.Type, registers: int, count: ir.Value
) -> list[ir.Value]:
    """From the last and smallest piece back to the first."""
    found, lanes = ir.VectorType(item, 1)(None), list(range(registers * vectors.lanes))
    while (size := found.type.count) < len(lanes):
        padded = vectors.shuffle(found, found.type(None), lanes[: 2 * size])
        grown = Variables.new(vectors.builder, [padded.type]).write([padded])
        with _piece(vectors, start, count, size) as address:
            grown.write(
                [vectors.shuffle(vectors.load(address, found.type), found, lanes[: 2 * size])]
            )
        (found,) = grown.read()
    return [vectors.shuffle(found, found, list(own)) for own in batched(lanes, vectors.lanes)]


def _store_pieces(vectors: Vectors, start: ir.Value, pair: list[ir.Value], count: ir.Value) -> None:
    low, high = pair
    size, left = low.type.count, Variables.new(vectors.builder, [low.type]).write([low])
    with _piece(vectors, start, count, size) as address:
        vectors.store(address, low)
        left.write([high])
    if size > 1:
        (rest,) = left.read()
        halves = [vectors.shuffle(rest, rest, list(own)) for own in batched(range(size), size // 2)]
        _store_pieces(vectors, start, halves, count)


@contextmanager
def _piece(vectors: Vectors, start: ir.Value, count: ir.Value, size: int) -> Iterator[ir.Value]:
    """Its address, after the larger pieces, inside a test of whether the count has it."""
    builder = vectors.builder
    with builder.if_then(cgutils.is_true(builder, builder.and_(count, count.type(size)))):
        yield builder.gep(start, [builder.and_(count, count.type(-2 * size))])


def _fills(vectors: Vectors, count: ir.Value, registers: int) -> ir.Value:
    return vectors.builder.icmp_signed(">=", count, count.type(registers * vectors.lanes))


def _pointers(
    vectors: Vectors, start: ir.Value, vector: ir.VectorType, registers: int
) -> list[ir.Value]:
    first = vectors.builder.bitcast(start, vector.as_pointer())
    return [vectors.builder.gep(first, [I32(register)]) for register in range(registers)]
