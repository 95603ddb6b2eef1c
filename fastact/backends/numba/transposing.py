"""The transposer that stages short rows."""

from llvmlite import ir

from fastact.backends.llvm.control import counting
from fastact.backends.llvm.emitter import I16, smaller
from fastact.backends.numba.tile import Operand, Tile
from fastact.backends.numba.vectors import Vectors

SIDE_BYTES = 16  # of a square. Shuffles within so many are the cheap ones on every target.


def emit_transposer(vectors: Vectors, tile: Tile, item_size: int) -> None:
    """Each column of the tile's first operand becomes a line of its second.

    Neither is shorter than a square's side. The outer loop is the longer, so that the array of
    short rows is visited once, in the order of memory.
    """
    builder, size = vectors.builder, tile.lines.type
    item, side = I16 if item_size == 2 else vectors.scalar, SIDE_BYTES // item_size
    operands = tile.operand(0), tile.operand(1)

    def cover(height: int, is_tall: bool) -> None:
        axes = [(tile.lines, height), (tile.columns, side)][:: 1 if is_tall else -1]
        with (
            counting(builder, axes[0][0], step=axes[0][1]) as outer,
            counting(builder, axes[1][0], step=axes[1][1]) as inner,
        ):
            top, left = [  # the last block overlaps the one before
                smaller(builder, start, builder.sub(length, size(step)))
                for start, (length, step) in zip((outer, inner), axes, strict=True)
            ][:: 1 if is_tall else -1]
            sources = _lines(builder, operands[0], item, top, left, height)
            targets = _lines(builder, operands[1], item, left, top, side)
            rows = [vectors.load(source, ir.VectorType(item, side)) for source in sources]
            for target, column in zip(targets, _columns(vectors, rows, side), strict=True):
                vectors.store(target, column)

    has_two = builder.icmp_signed(">=", tile.lines, size(2 * side))
    with builder.if_else(has_two) as (two_squares, one_square):
        with one_square:
            cover(side, is_tall=False)
        with (
            two_squares,
            builder.if_else(builder.icmp_signed(">", tile.lines, tile.columns)) as ways,
        ):
            for way, is_tall in zip(ways, (True, False), strict=True):
                with way:
                    cover(2 * side, is_tall)


def _lines(
    builder: ir.IRBuilder,
    operand: Operand,
    item: ir.Type,
    top: ir.Value,
    left: ir.Value,
    count: int,
) -> list[ir.Value]:
    corner = builder.gep(operand.line(builder, top, item), [left])
    block = operand._replace(data=builder.bitcast(corner, operand.data.type))
    return [block.line(builder, top.type(line), item) for line in range(count)]


def _columns(vectors: Vectors, rows: list[ir.Value], side: int) -> list[ir.Value]:
    """Of one square, or of two that stand one above the other."""
    lanes, half = list(range(len(rows))), side // 2
    if len(rows) > side:
        rows = [
            vectors.shuffle(*pair, lanes) for pair in zip(rows[:side], rows[side:], strict=True)
        ]
    low = [lane // side * side + lane % side // 2 + lane % 2 * len(lanes) for lane in lanes]
    for _ in range(half.bit_length()):
        rows = [
            vectors.shuffle(*pair, order)
            for pair in zip(rows[:half], rows[half:], strict=True)
            for order in (low, [lane + half for lane in low])
        ]
    return rows
