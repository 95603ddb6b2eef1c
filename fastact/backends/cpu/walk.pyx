"""Run a kernel's passes over every tile of a planned job."""

from libc.stdlib cimport free, malloc

from fastact.backends.common.job cimport MAX_OPERANDS, Axis, Item, Operand, bytes_in, is_as_wanted
from fastact.backends.cpu.braids cimport join_strands, run_strands
from fastact.backends.cpu.course cimport Position, advance, extent, seek, tiled_axis, tiles
from fastact.backends.cpu.kernel cimport Pass, Tile, TileOperand
from fastact.backends.cpu.large cimport UNCACHED_BYTES, may_go_uncached, run_uncached
from fastact.backends.cpu.plan cimport GRAIN, cut_for_threads, cut_into_segments
from fastact.backends.cpu.staging cimport Block, gather, scatter
from fastact.backends.cpu.team cimport Work, dismiss, recruit, share

cdef enum:
    ALIGNMENT = 256  # of the scratch memory: room for the totals of two whole registers
    FEW_TILES = 4  # with more segments than this for each tile of rows, threads share the segments


# A buffer that stands in for one block of an operand, until another block needs it.
cdef struct Stage:
    char *buffer
    Block held
    bint written


cdef struct Walker:
    Job *job
    Plan *plan
    Kernel *kernel
    Py_ssize_t pieces  # of a line, which count as units of their own. A row is one.
    bint goes_uncached
    Tile tile
    char *spare  # totals, for a segment after the first
    Stage stages[MAX_OPERANDS]


# One pass over one tile of rows, with its segments as the units of work.
cdef struct Round:
    Walker *walkers
    Position rows
    int sweep


cdef int walk(
    Job *job, Plan *plan, Kernel *kernel, double *numbers, Py_ssize_t size, int threads
) except -1:
    cdef Walker alone
    cdef char *data[MAX_OPERANDS]
    cdef int i
    alone.job, alone.plan, alone.kernel, alone.tile.numbers = job, plan, kernel, numbers
    cdef Py_ssize_t touched = 0 if size < GIL_FREE_SIZE else bytes_in(job, job.operand_count)
    alone.tile.streams = touched > kernel.streams_from
    alone.goes_uncached = touched > UNCACHED_BYTES and may_go_uncached(job, plan, kernel)
    alone.tile.sweep, alone.tile.uncached, alone.tile.merging = 0, False, NULL
    if size < GIL_FREE_SIZE and not (plan.staged or job.has_rows or job.ndim > 2):  # one tile
        for i in range(job.operand_count):
            data[i] = job.operands[i].data
        run_tile(&alone, data, plan.between.step, plan.within.step)
        return 0

    cdef bint by_segments = False
    if job.has_rows:
        cut_into_segments(plan)
        by_segments = threads > 1 and plan.segments > FEW_TILES * tiles(&plan.between)
    if threads > 1 and not by_segments:
        cut_for_threads(job, plan, threads)
    alone.pieces = 1 if job.has_rows else tiles(&plan.within)
    cdef Py_ssize_t units = tiles(&plan.between) * alone.pieces
    threads = min(threads, plan.segments if by_segments else units)

    cdef Walker *walkers = &alone
    cdef char *scratch = NULL
    cdef char *memory = NULL
    cdef Py_ssize_t each, shared
    if plan.staged or kernel.reductions or threads > 1:
        each = lay_out(&alone, NULL)
        shared = plan.segments * totals_size(&alone) if by_segments else 0
        scratch = <char *>malloc(ALIGNMENT + threads * (each + padded(sizeof(Walker))) + shared)
        if not scratch:
            raise MemoryError
        walkers = <Walker *>(scratch + (-<size_t>scratch) % ALIGNMENT)
        memory = <char *>walker_of(walkers, threads)
        for i in range(threads):
            walker_of(walkers, i)[0] = alone
            memory += lay_out(walker_of(walkers, i), memory)

    cdef Work work = Work(walkers, units, 1, visit)
    if size < GIL_FREE_SIZE:
        visit(walkers, 0, 0, units)
    elif (threads := recruit(threads)) > 1:
        with nogil:
            if by_segments:
                share_segments(walkers, memory, threads)
            else:
                work.grain = max(GRAIN // (size // units), 1)
                share(&work, threads)
            dismiss()
    else:
        with nogil:
            visit(walkers, 0, 0, units)
    free(scratch)
    return 0


cdef inline Py_ssize_t padded(Py_ssize_t size) noexcept nogil:
    return (size + ALIGNMENT - 1) & -ALIGNMENT


cdef inline Walker *walker_of(void *walkers, int member) noexcept nogil:
    """No two share a cache line."""
    return <Walker *>(<char *>walkers + member * padded(sizeof(Walker)))


cdef inline Py_ssize_t totals_size(Walker *walker) noexcept nogil:
    return 2 * walker.kernel.reductions * walker.tile.totals_stride


cdef Py_ssize_t lay_out(Walker *walker, char *memory) noexcept nogil:
    """Place the totals and the stages in this memory, if it is given. Returns their size."""
    cdef Plan *plan = walker.plan
    cdef int operand
    walker.tile.totals = memory
    walker.tile.totals_stride = padded(plan.strands * plan.between.step * sizeof(double))
    walker.spare = memory + totals_size(walker) if memory else NULL
    cdef Py_ssize_t size = 2 * totals_size(walker)
    for operand in range(walker.job.operand_count):
        walker.stages[operand].buffer = memory + size if memory else NULL
        walker.stages[operand].held.at.data = NULL
        walker.stages[operand].written = False
        if plan.staged:
            size += padded(plan.between.step * plan.within.step * walker.job.real_size)
    return size


cdef void visit(void *walkers, int member, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef Walker *walker = walker_of(walkers, member)
    cdef Job *job = walker.job
    cdef Position rows
    cdef Py_ssize_t count, piece = first % walker.pieces if first else 0
    find_rows(walker, &rows, first // walker.pieces if first else 0)
    while True:
        count = min(walker.pieces - piece, stop - first)
        if job.has_rows:
            run_passes(walker, &rows)
        else:
            run_pieces(walker, &rows, piece, count)
        first, piece = first + count, 0
        if first == stop:
            break
        advance(&rows, &walker.plan.between, job.operand_count)
    finish(walker)


cdef inline void find_rows(Walker *walker, Position *rows, Py_ssize_t tile) noexcept nogil:
    cdef int operand
    for operand in range(walker.job.operand_count):
        rows.data[operand] = walker.job.operands[operand].data
    seek(rows, &walker.plan.between, tile, walker.job.operand_count)


cdef inline void finish(Walker *walker) noexcept nogil:
    """Write staged results back, and forget them: another thread may have them next."""
    cdef int operand
    for operand in range(walker.job.inputs, walker.job.operand_count if walker.plan.staged else 0):
        write_back(walker, operand)
        walker.stages[operand].held.at.data = NULL


cdef inline void run_passes(Walker *walker, Position *rows) noexcept nogil:
    cdef Py_ssize_t segment
    cdef int sweep
    for sweep in range(walker.kernel.pass_count):
        run_segment(walker, rows, sweep, 0, walker.tile.totals)
        for segment in range(1, segments_in(walker, sweep)):
            run_segment(walker, rows, sweep, segment, walker.spare)
            merge(walker, rows, sweep, walker.spare)
        join(walker, sweep)


cdef void share_segments(Walker *walkers, char *totals, int threads) noexcept nogil:
    """As `visit` does for every tile of rows, and with the same sums.

    `totals` has a place for each segment. The first comes to hold those of the whole rows.
    """
    cdef Round round
    cdef Work work = Work(&round, 0, 1, visit_segments)
    cdef Py_ssize_t tile, segment
    cdef int member, sweep
    round.walkers = walkers
    for member in range(threads):
        walker_of(walkers, member).tile.totals = totals
    for tile in range(tiles(&walkers.plan.between)):
        find_rows(walkers, &round.rows, tile)
        for sweep in range(walkers.kernel.pass_count):
            round.sweep, work.units = sweep, segments_in(walkers, sweep)
            share(&work, min(threads, work.units))
            for segment in range(1, work.units):
                merge(walkers, &round.rows, sweep, totals + segment * totals_size(walkers))
            join(walkers, sweep)


cdef void visit_segments(void *context, int member, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef Round *round = <Round *>context
    cdef Walker *walker = walker_of(round.walkers, member)
    cdef Py_ssize_t segment
    for segment in range(first, stop):
        totals = walker.tile.totals + segment * totals_size(walker)
        run_segment(walker, &round.rows, round.sweep, segment, totals)
    finish(walker)


cdef inline Py_ssize_t segments_in(Walker *walker, int sweep) noexcept nogil:
    return 1 if walker.kernel.passes[sweep].once_per_row else walker.plan.segments


cdef inline void run_segment(
    Walker *walker, Position *rows, int sweep, Py_ssize_t segment, char *running
) noexcept nogil:
    cdef Plan *plan = walker.plan
    walker.tile.sweep, walker.tile.running, walker.tile.resumes = sweep, running, False
    if walker.kernel.passes[sweep].once_per_row:
        run_tile(walker, rows.data, extent(rows, &plan.between), 1)
    else:
        run_pieces(walker, rows, segment * plan.segment_pieces, plan.segment_pieces)


cdef void merge(Walker *walker, Position *rows, int sweep, char *segment) noexcept nogil:
    """Add a segment's totals to those of the segments before it."""
    cdef Tile tile = walker.tile
    tile.sweep, tile.running, tile.merging = sweep, tile.totals, segment
    tile.lines = walker.plan.strands * extent(rows, &walker.plan.between)
    walker.kernel.run(&tile, walker.kernel.context)


cdef inline void join(Walker *walker, int sweep) noexcept nogil:
    cdef Py_ssize_t rows = walker.plan.between.step, strands = walker.plan.strands
    if strands > 1 and walker.kernel.passes[sweep].reduces:
        walker.tile.sweep = sweep
        join_strands(walker.kernel, walker.tile, walker.spare, rows, rows * strands)


cdef inline void run_pieces(
    Walker *walker, Position *rows, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """So many, or as many as are left."""
    cdef Plan *plan = walker.plan
    cdef Position piece
    piece.data = rows.data
    seek(&piece, &plan.within, first, walker.job.operand_count)
    for _ in range(count):
        run_tile(walker, piece.data, extent(rows, &plan.between), extent(&piece, &plan.within))
        walker.tile.resumes = True
        if not advance(&piece, &plan.within, walker.job.operand_count):
            break


cdef inline void run_tile(
    Walker *walker, char **data, Py_ssize_t row_count, Py_ssize_t length
) noexcept nogil:
    cdef Pass *sweep = &walker.kernel.passes[walker.tile.sweep]
    cdef Plan *plan = walker.plan
    cdef Tile *tile = &walker.tile
    cdef Axis *lines = tiled_axis(&plan.between)
    cdef Axis *columns = tiled_axis(&plan.within)
    cdef int operand
    tile.lines, tile.columns = row_count, length
    if plan.across:
        lines, columns = columns, lines
        tile.lines, tile.columns = length, row_count
        find_upcoming(walker, data, row_count)
    for operand in range(walker.job.operand_count):
        tile.operands[operand] = TileOperand(
            data[operand], lines.strides[operand], columns.strides[operand]
        )
        if plan.staged & (sweep.reads | sweep.writes) & 1 << operand:
            stage(walker, operand, sweep)
    if plan.flat:
        tile.lines, tile.columns = 1, tile.lines * tile.columns
    if plan.strands > 1:
        run_strands(walker.kernel, tile, walker.job.operand_count, plan.strands * row_count)
    elif walker.goes_uncached and not sweep.reduces:
        run_uncached(walker.job, walker.kernel, tile)
    else:
        walker.kernel.run(tile, walker.kernel.context)


cdef inline void find_upcoming(Walker *walker, char **data, Py_ssize_t row_count) noexcept nogil:
    cdef Plan *plan = walker.plan
    cdef Py_ssize_t row_stride = tiled_axis(&plan.between).strides[0]
    cdef bint is_transposed = plan.staged & 1 and row_stride > tiled_axis(&plan.within).strides[0] > 0
    walker.tile.upcoming[0] = data[0] + row_count * row_stride if is_transposed else NULL
    walker.tile.upcoming[1] = data[walker.job.operand_count - 1]


cdef void stage(Walker *walker, int operand, Pass *sweep) noexcept nogil:
    """Point the tile at the operand's buffer. A bias, or a row between passes, is there already."""
    cdef Stage *stage = &walker.stages[operand]
    cdef Tile *tile = &walker.tile
    cdef Block block = Block(tile.operands[operand], tile.lines, tile.columns)
    cdef Item wanted = walker.job.operands[operand].wanted
    cdef Py_ssize_t size = wanted.size
    if not walker.plan.flat:  # what repeats is staged once, and goes on repeating
        block.lines = block.lines if block.at.line_stride else min(block.lines, 1)
        block.columns = block.columns if block.at.column_stride else min(block.columns, 1)
    if (
        block.at.data != stage.held.at.data
        or block.lines != stage.held.lines
        or block.columns != stage.held.columns
    ):
        write_back(walker, operand)
        stage.held = block
        if sweep.reads & 1 << operand and not transposed(walker, operand, True):
            gather(block, walker.job.operands[operand].item, stage.buffer, wanted)
    stage.written |= sweep.writes >> operand & 1
    tile.operands[operand] = TileOperand(
        stage.buffer, block.columns * size * (block.lines > 1), size * (block.columns > 1)
    )


cdef void write_back(Walker *walker, int operand) noexcept nogil:
    cdef Stage *stage = &walker.stages[operand]
    if stage.written and not transposed(walker, operand, False):
        item, wanted = walker.job.operands[operand].item, walker.job.operands[operand].wanted
        scatter(stage.held, item, stage.buffer, wanted)
    stage.written = False


cdef bint transposed(Walker *walker, int operand, bint inwards) noexcept nogil:
    """Move the stage's block with the kernel's transposer, if that is all it needs."""
    cdef Block block = walker.stages[operand].held
    cdef Operand *own = &walker.job.operands[operand]
    cdef Py_ssize_t size = walker.kernel.transposed_size
    cdef Tile tile
    if not (walker.kernel.transposer and is_as_wanted(own) and own.item.size == block.at.line_stride == size):
        return False
    tile.lines = block.columns if inwards else block.lines
    tile.columns = block.lines if inwards else block.columns
    tile.operands[not inwards] = TileOperand(block.at.data, block.at.column_stride, size)
    tile.operands[inwards] = TileOperand(walker.stages[operand].buffer, block.columns * size, size)
    return walker.kernel.transposer(&tile, NULL)
