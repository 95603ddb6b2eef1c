"""The transposer that stages short rows."""

from collections.abc import Container

from llvmlite import ir

from fastact.backends.llvm.control import counting
from fastact.backends.llvm.emitter import smaller
from fastact.backends.numba.tile import Tile
from fastact.backends.numba.vectors import Vectors

AHEAD = 4096  # bytes to prefetch. Without it, rows out of the cache take 2 to 3 times as long.


def shortest_side(lanes: int, features: Container[str]) -> int:
    """The least that the transposer takes. Only AVX-512 stores part of a register quickly."""
    return 1 if "+avx512f" in features else lanes


def emit_transposer(vectors: Vectors, tile: Tile) -> None:
    """Each column of the tile's first operand becomes a line of its second."""
    builder, lanes, size = vectors.builder, vectors.lanes, tile.lines.type
    source, target = tile.operand(0), tile.operand(1)
    last = builder.sub(tile.lines, size(1))

    def side(start: ir.Value, length: ir.Value) -> tuple[ir.Value, ir.Value | None]:
        """A square's start and mask. With no masks, the last one overlaps the one before."""
        if shortest_side(lanes, vectors.features) < lanes:
            return start, vectors.first_lanes(builder.sub(length, start))
        return smaller(builder, start, builder.sub(length, size(lanes))), None

    with (
        counting(builder, tile.lines, step=lanes) as down,
        counting(builder, tile.columns, step=lanes) as across,
    ):
        (top, tall), (left, wide) = side(down, tile.lines), side(across, tile.columns)
        lines = (smaller(builder, builder.add(top, size(i)), last) for i in range(lanes))
        starts = [source.line(builder, line, vectors.scalar) for line in lines]
        rows = [vectors.load(builder.gep(start, [left]), vectors.type, wide) for start in starts]
        for start in starts:
            vectors.prefetch(builder.gep(start, [left]), size(AHEAD))
        width = lanes
        while width := width // 2:
            for i in (i for i in range(lanes) if not i & width):
                rows[i], rows[i + width] = vectors.exchanged(rows[i], rows[i + width], width)
        for i, row in enumerate(rows):
            column = builder.add(left, size(i))
            with builder.if_then(builder.icmp_signed("<", column, tile.columns)):
                start = target.line(builder, column, vectors.scalar)
                vectors.store(builder.gep(start, [top]), row, tall)
                vectors.prefetch(builder.gep(start, [top]), size(AHEAD))
