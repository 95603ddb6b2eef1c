"""Run a kernel's passes over every tile of a planned job."""

from libc.stdlib cimport free, malloc

from fastact.backends.common.job cimport MAX_AXES, MAX_OPERANDS, Axis, Item, Operand, is_as_wanted
from fastact.backends.cpu.kernel cimport Pass, Tile, TileOperand
from fastact.backends.cpu.plan cimport Course, cut_for_one_pass, cut_for_threads
from fastact.backends.cpu.staging cimport NARROW, Block, gather, scatter
from fastact.backends.cpu.team cimport Work, recruit, share

cdef enum:
    ALIGNMENT = 256  # of the scratch memory: room for the totals of two whole registers
    CACHE_BYTES = 1 << 24
    GRAIN = 1 << 15  # elements that a thread takes at a time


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
    Tile tile
    Stage stages[MAX_OPERANDS]


cdef struct Position:
    char *data[MAX_OPERANDS]
    Py_ssize_t index[MAX_AXES]


cdef int walk(
    Job *job, Plan *plan, Kernel *kernel, double *numbers, Py_ssize_t size, int threads
) except -1:
    cdef Walker alone
    cdef Walker *walkers = &alone
    cdef char *scratch = NULL
    cdef Py_ssize_t each = 0
    cdef char *data[MAX_OPERANDS]
    cdef int i
    alone.job, alone.plan, alone.kernel, alone.tile.numbers = job, plan, kernel, numbers
    alone.tile.streams = size * job.real_size * job.operand_count > CACHE_BYTES
    if size < GIL_FREE_SIZE and not (plan.staged or job.has_rows or job.ndim > 2):  # one tile
        for i in range(job.operand_count):
            data[i] = job.operands[i].data
        alone.tile.sweep = 0
        run_tile(&alone, kernel.passes, data, plan.between.step, plan.within.step)
        return 0
    if kernel.pass_count == 2 and kernel.passes[1].once_per_row:
        cut_for_one_pass(plan)
    if threads > 1:
        cut_for_threads(job, plan, threads, GRAIN)
    alone.pieces = 1 if job.has_rows else tiles(&plan.within)
    cdef Py_ssize_t units = tiles(&plan.between) * alone.pieces
    threads = min(threads, units)
    if plan.staged or kernel.reductions or threads > 1:
        each = lay_out(&alone, NULL)
        scratch = <char *>malloc(ALIGNMENT + threads * (each + padded(sizeof(Walker))))
        if not scratch:
            raise MemoryError
        walkers = <Walker *>(scratch + (-<size_t>scratch) % ALIGNMENT)
        for i in range(threads):
            walker_of(walkers, i)[0] = alone
            lay_out(walker_of(walkers, i), <char *>walker_of(walkers, threads) + i * each)
    cdef Work work = Work(walkers, units, 1, visit)
    if size < GIL_FREE_SIZE:
        visit(walkers, 0, 0, units)
    elif (threads := recruit(threads)) > 1:
        work.grain = max(GRAIN // (size // units), 1)
        with nogil:
            share(&work, threads)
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


cdef Py_ssize_t lay_out(Walker *walker, char *memory) noexcept nogil:
    """Place the totals and the stages in this memory, if it is given. Returns their size."""
    cdef Plan *plan = walker.plan
    cdef int operand
    walker.tile.totals, walker.tile.totals_stride = memory, padded(plan.between.step * sizeof(double))
    cdef Py_ssize_t size = 2 * walker.kernel.reductions * walker.tile.totals_stride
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
    cdef int operand
    for operand in range(job.operand_count):
        rows.data[operand] = job.operands[operand].data
    seek(&rows, &walker.plan.between, first // walker.pieces if first else 0, job.operand_count)
    while True:
        count = min(walker.pieces - piece, stop - first)
        run_passes(walker, &rows, piece, -1 if job.has_rows else count)
        first, piece = first + count, 0
        if first == stop:
            break
        advance(&rows, &walker.plan.between, job.operand_count)
    for operand in range(job.inputs, job.operand_count if walker.plan.staged else 0):
        write_back(walker, operand)


cdef inline Py_ssize_t tiles_along(Course *course, int axis) noexcept nogil:
    cdef Py_ssize_t length = course.axes[axis].length
    return length if axis else 1 if length <= course.step else (length - 1) // course.step + 1


cdef inline Py_ssize_t tiles(Course *course) noexcept nogil:
    cdef Py_ssize_t count = 1
    cdef int axis
    for axis in range(course.ndim):
        count *= tiles_along(course, axis)
    return count


cdef inline void seek(
    Position *position, Course *course, Py_ssize_t tile, int operand_count
) noexcept nogil:
    """From the start of the course to this tile."""
    cdef int axis, operand
    for axis in range(course.ndim):
        position.index[axis] = 0
        if tile:
            position.index[axis] = tile % tiles_along(course, axis) * (1 if axis else course.step)
            tile //= tiles_along(course, axis)
            for operand in range(operand_count):
                position.data[operand] += position.index[axis] * course.axes[axis].strides[operand]


cdef inline bint advance(Position *position, Course *course, int operand_count) noexcept nogil:
    """Move to the next tile. After the last, return False, with `position` back at the first."""
    cdef int axis, operand
    cdef Py_ssize_t move
    for axis in range(course.ndim):
        move = course.step if axis == 0 else 1
        if position.index[axis] + move >= course.axes[axis].length:
            move = -position.index[axis]
        if move:
            position.index[axis] += move
            for operand in range(operand_count):
                position.data[operand] += move * course.axes[axis].strides[operand]
        if move > 0:
            return True
    return False


cdef inline Py_ssize_t extent(Position *position, Course *course) noexcept nogil:
    return min(course.step, course.axes[0].length - position.index[0])


cdef inline void run_passes(
    Walker *walker, Position *rows, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """On so many pieces, or if that is negative on all."""
    cdef Plan *plan = walker.plan
    cdef Position piece
    cdef Pass *sweep
    cdef Py_ssize_t row_count = extent(rows, &plan.between)
    cdef int index
    piece.data = rows.data
    seek(&piece, &plan.within, first, walker.job.operand_count)
    for index in range(walker.kernel.pass_count):
        sweep = &walker.kernel.passes[index]
        walker.tile.sweep, walker.tile.resumes = index, False
        if sweep.once_per_row:
            run_tile(walker, sweep, piece.data, row_count, 1)
            continue
        while True:
            run_tile(walker, sweep, piece.data, row_count, extent(&piece, &plan.within))
            walker.tile.resumes = True
            count -= 1
            if count == 0 or not advance(&piece, &plan.within, walker.job.operand_count):
                break


cdef inline void run_tile(
    Walker *walker, Pass *sweep, char **data, Py_ssize_t row_count, Py_ssize_t length
) noexcept nogil:
    cdef Plan *plan = walker.plan
    cdef Tile *tile = &walker.tile
    cdef Axis *lines = plan.between.axes[0]
    cdef Axis *columns = plan.within.axes[0]
    cdef int operand
    tile.lines, tile.columns = row_count, length
    if plan.across:
        lines, columns = columns, lines
        tile.lines, tile.columns = length, row_count
    for operand in range(walker.job.operand_count):
        tile.operands[operand] = TileOperand(
            data[operand], lines.strides[operand], columns.strides[operand]
        )
        if plan.staged & (sweep.reads | sweep.writes) & 1 << operand:
            stage(walker, operand, sweep)
    if plan.flat:
        tile.lines, tile.columns = 1, tile.lines * tile.columns
    walker.kernel.run(tile, walker.kernel.context)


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
    cdef Py_ssize_t size = walker.job.real_size
    cdef Tile tile
    if not (
        walker.kernel.transposer
        and is_as_wanted(own)
        and own.item.size == block.at.line_stride == size
        and min(block.lines, block.columns) > NARROW
    ):
        return False
    tile.lines = block.columns if inwards else block.lines
    tile.columns = block.lines if inwards else block.columns
    tile.operands[not inwards] = TileOperand(block.at.data, block.at.column_stride, size)
    tile.operands[inwards] = TileOperand(walker.stages[operand].buffer, block.columns * size, size)
    walker.kernel.transposer(&tile, NULL)
    return True
