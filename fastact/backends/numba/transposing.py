"""The transposer that stages short rows."""

from llvmlite import ir

from fastact.backends.llvm.control import counting
from fastact.backends.llvm.emitter import I16, smaller
from fastact.backends.numba.tile import Operand, Tile
from fastact.backends.numba.vectors import Vectors

SIDE_BYTES = 16  # of a square. Shuffles within so many are the cheap ones on every target.
NARROW = 4  # the widest rows that staging shuffles as fast, but for those of three


def emit_transposer(vectors: Vectors, tile: Tile, item_size: int) -> ir.Value:
    """Each column of the tile's first operand becomes a line of its second, if it returns true."""
    builder, size = vectors.builder, tile.lines.type
    item, side = I16 if item_size == 2 else vectors.scalar, SIDE_BYTES // item_size
    shorter = smaller(builder, tile.lines, tile.columns)
    is_done = builder.icmp_signed(">=", shorter, size(max(side, NARROW + 1)))
    with builder.if_then(is_done):
        _by_squares(vectors, tile, item, side)
    for dense, (rows, width) in enumerate([(tile.lines, tile.columns), (tile.columns, tile.lines)]):
        has_triples = builder.and_(
            builder.icmp_signed("==", width, size(3)),
            builder.icmp_signed("==", tile.operand(dense).line_stride, size(3 * item_size)),
        )
        fits = builder.and_(has_triples, builder.icmp_signed(">=", rows, size(2 * side)))
        with builder.if_then(fits):
            _by_triples(vectors, tile, ir.VectorType(item, 2 * side), rows, dense)
        is_done = builder.or_(is_done, fits)
    return is_done


def _by_triples(
    vectors: Vectors, tile: Tile, vector: ir.VectorType, rows: ir.Value, dense: int
) -> None:
    """The operand numbered `dense` has rows of three, and the other a line for each column."""
    builder, size, lanes, item = vectors.builder, rows.type, vector.count, vector.element
    places = list(range(3 * lanes))
    with counting(builder, rows, step=lanes) as start:
        row = smaller(builder, start, builder.sub(rows, size(lanes)))  # the last ones overlap
        triples = tile.operand(dense).line(builder, row, item)
        lines = _lines(builder, tile.operand(1 - dense), item, size(0), row, 3)
        if dense == 0:
            whole = vectors.load(triples, ir.VectorType(item, 3 * lanes))
            for column, line in enumerate(lines):
                vectors.store(line, vectors.shuffle(whole, whole, places[column::3]))
        else:
            a, b, c = (vectors.load(line, vector) for line in lines)
            ab, cc = (vectors.shuffle(*pair, places[: 2 * lanes]) for pair in ((a, b), (c, c)))
            order = [place % 3 * lanes + place // 3 for place in places]
            vectors.store(triples, vectors.shuffle(ab, cc, order))


def _by_squares(vectors: Vectors, tile: Tile, item: ir.Type, side: int) -> None:
    """The outer loop is the longer, so that short rows are visited once, in the order of memory."""
    builder, size = vectors.builder, tile.lines.type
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
