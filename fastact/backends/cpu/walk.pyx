"""Run a kernel's passes over every tile of a planned job."""

from libc.stdlib cimport free, malloc

from fastact.backends.common.job cimport MAX_AXES, MAX_OPERANDS, Axis, Item
from fastact.backends.cpu.kernel cimport Pass, Tile, TileOperand
from fastact.backends.cpu.plan cimport Course
from fastact.backends.cpu.staging cimport Block, gather, scatter

cdef enum:
    ALIGNMENT = 256  # of the scratch memory: room for the totals of two whole registers


# A buffer that stands in for one block of an operand, until another block needs it.
cdef struct Stage:
    char *buffer
    Block held
    bint written


cdef struct Walker:
    Job *job
    Plan *plan
    Kernel *kernel
    Tile tile
    Stage stages[MAX_OPERANDS]


cdef struct Position:
    char *data[MAX_OPERANDS]
    Py_ssize_t index[MAX_AXES]


cdef int walk(Job *job, Plan *plan, Kernel *kernel, double *numbers) except -1 nogil:
    cdef Walker walker
    cdef Position rows
    cdef char *scratch = NULL
    cdef int operand
    walker.job, walker.plan, walker.kernel = job, plan, kernel
    walker.tile.numbers = numbers
    if plan.staged or kernel.reductions:
        scratch = allocate_scratch(&walker)
    for operand in range(job.operand_count):
        rows.data[operand] = job.operands[operand].data
    rewind(&rows, &plan.between)
    while True:
        run_passes(&walker, &rows)
        if not advance(&rows, &plan.between, job.operand_count):
            break
    if scratch:
        for operand in range(job.inputs, job.operand_count):
            write_back(&walker, operand)
        free(scratch)
    return 0


cdef inline Py_ssize_t padded(Py_ssize_t size) noexcept nogil:
    return (size + ALIGNMENT - 1) & -ALIGNMENT


cdef char *allocate_scratch(Walker *walker) except NULL nogil:
    """Lay out the totals and the stages in one allocation, and return it."""
    cdef Plan *plan = walker.plan
    cdef Py_ssize_t totals_size = 0, stage_size = 0
    cdef int operand
    if walker.kernel.reductions:
        walker.tile.totals_stride = padded(plan.between.step * sizeof(double))
        totals_size = 2 * walker.kernel.reductions * walker.tile.totals_stride
    if plan.staged:
        stage_size = padded(plan.between.step * plan.within.step * walker.job.real_size)
    cdef char *scratch = <char *>malloc(
        ALIGNMENT + totals_size + walker.job.operand_count * stage_size
    )
    if not scratch:
        with gil:
            raise MemoryError
    walker.tile.totals = scratch + (-<size_t>scratch) % ALIGNMENT
    for operand in range(walker.job.operand_count):
        walker.stages[operand].buffer = walker.tile.totals + totals_size + operand * stage_size
        walker.stages[operand].held.at.data = NULL
        walker.stages[operand].written = False
    return scratch


cdef inline void rewind(Position *position, Course *course) noexcept nogil:
    cdef int axis
    position.index[0] = 0
    for axis in range(1, course.ndim):
        position.index[axis] = 0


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


cdef inline void run_passes(Walker *walker, Position *rows) noexcept nogil:
    cdef Plan *plan = walker.plan
    cdef Position piece
    cdef Pass *sweep
    cdef Py_ssize_t row_count = extent(rows, &plan.between)
    cdef int index
    piece.data = rows.data
    rewind(&piece, &plan.within)
    for index in range(walker.kernel.pass_count):
        sweep = &walker.kernel.passes[index]
        walker.tile.sweep, walker.tile.resumes = index, False
        if sweep.once_per_row:
            run_tile(walker, sweep, piece.data, row_count, 1)
            continue
        while True:
            run_tile(walker, sweep, piece.data, row_count, extent(&piece, &plan.within))
            walker.tile.resumes = True
            if not advance(&piece, &plan.within, walker.job.operand_count):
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
        if sweep.reads & 1 << operand:
            gather(block, walker.job.operands[operand].item, stage.buffer, wanted)
    stage.written |= sweep.writes >> operand & 1
    tile.operands[operand] = TileOperand(
        stage.buffer, block.columns * size * (block.lines > 1), size * (block.columns > 1)
    )


cdef void write_back(Walker *walker, int operand) noexcept nogil:
    cdef Stage *stage = &walker.stages[operand]
    if stage.written:
        item, wanted = walker.job.operands[operand].item, walker.job.operands[operand].wanted
        scatter(stage.held, item, stage.buffer, wanted)
        stage.written = False
