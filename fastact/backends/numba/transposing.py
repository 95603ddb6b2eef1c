"""The transposer that stages short rows."""

from fastact.backends.llvm.control import counting
from fastact.backends.llvm.emitter import smaller
from fastact.backends.numba.tile import Tile
from fastact.backends.numba.vectors import Vectors

AHEAD = 4096  # bytes to prefetch. Without it, rows out of the cache take 2 to 3 times as long.


def emit_transposer(vectors: Vectors, tile: Tile) -> None:
    """Each column of the tile's first operand becomes a line of its second."""
    builder, lanes, size = vectors.builder, vectors.lanes, tile.lines.type
    source, target = tile.operand(0), tile.operand(1)
    last = builder.sub(tile.lines, size(1))
    with (
        counting(builder, tile.lines, step=lanes) as top,
        counting(builder, tile.columns, step=lanes) as left,
    ):
        tall = vectors.first_lanes(builder.sub(tile.lines, top))
        wide = vectors.first_lanes(builder.sub(tile.columns, left))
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
