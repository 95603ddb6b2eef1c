"""Choose the shape of a job's tiles, once it is oriented."""

from libc.stdlib cimport llabs

from fastact.backends.common.job cimport Axis, Operand, bytes_in, is_as_wanted, with_gaps
from fastact.backends.cpu.course cimport tiled_axis, tiles

cdef enum:
    SHORT_LINE = 8  # under this, copying a slice is cheaper than a masked register for each line
    SHORT_HEAVY_LINE = 32  # likewise for many lines of a long formula, whose tails wait on latency
    HEAVY_STEPS = 24
    MAX_TILE_ROWS = 1024
    MAX_SEGMENTS = 64
    # Each line of a tile across rows is a stream for the prefetcher, in each operand.
    LINES_ACROSS = 16
    LARGE_BYTES = 4 << 20  # of all inputs. From here on, fewer streams repay setting up more tiles,
    WIDE = 256  # if those have so many rows.


cdef void cut_into_tiles(Job *job, Plan *plan, Kernel *kernel) noexcept nogil:
    """Once the operands name the types that the kernel wants."""
    plan.flat = False
    plan.strands = strands_for(job, plan, kernel.is_light) if plan.may_braid else 1
    if plan.strands > 1:
        plan_braids(job, plan, kernel.is_light)
    elif job.has_rows:
        plan_rows(job, plan, kernel.is_light)
    else:
        plan_elements(job, plan, kernel.cost)


cdef inline unsigned unusable(Job *job, Axis *columns) noexcept nogil:
    """The operands that a kernel cannot use where they are."""
    cdef unsigned found = 0
    cdef int index
    cdef Operand *operand
    for index in range(job.operand_count):
        operand = &job.operands[index]
        stride = columns.strides[index]
        if not is_as_wanted(operand) or stride != 0 and stride != operand.item.size:
            found |= 1 << index
    return found


cdef inline Py_ssize_t tile_size(Job *job) noexcept nogil:
    return TILE_BYTES // 4 if job.real_size == 4 else TILE_BYTES // 8


cdef void plan_elements(Job *job, Plan *plan, int cost) noexcept nogil:
    cdef Axis *columns = tiled_axis(&plan.within)
    cdef Axis *lines = tiled_axis(&plan.between)
    cdef Py_ssize_t size = tile_size(job), width = size
    cdef unsigned broken = 0, costly = 0
    cdef bint is_heavy = cost >= HEAVY_STEPS * job.real_size and lines.length >= STEP
    cdef int index
    plan.staged = unusable(job, columns)

    # A line that ends in a part-filled register wastes it. Lines can run on instead, if every
    # operand with gaps is staged. That is cheap for a bias, which repeats one way or the other.
    if lines.length > 1 and columns.length <= size // 16 and columns.length % STEP:
        broken = with_gaps(job, columns, lines)
        for index in range(job.operand_count):
            if lines.strides[index] and (columns.strides[index] or columns.length > STEP):
                costly |= broken & 1 << index
        short_line = SHORT_HEAVY_LINE if is_heavy else SHORT_LINE
        if columns.length < short_line or not costly & ~plan.staged:
            plan.flat = True
            plan.staged |= broken

    if not plan.staged:
        plan.within.step, plan.between.step = columns.length, lines.length
        if plan.between.tiled:  # few enough to stay in the cache for the nearer axes
            plan.between.step = min(lines.length, size // TINY_ELEMENTS)
        return
    for index in range(job.operand_count):
        if 0 < llabs(lines.strides[index]) < llabs(columns.strides[index]) and not plan.flat:
            width = STEP  # a square tile uses whole cache lines of a transposed operand too
    plan.within.step = min(columns.length, width)
    plan.between.step = size // plan.within.step
    if plan.flat:
        plan.between.step -= plan.between.step % 16  # keeps each tile's start aligned


cdef inline int strands_for(Job *job, Plan *plan, bint is_light) noexcept nogil:
    """Out of the L2 cache, a prefetcher needs each turn of them to be a long stream."""
    cdef Py_ssize_t rows = tiled_axis(&plan.between).length, turn = rows * job.real_size
    cdef Py_ssize_t size = turn * tiled_axis(&plan.within).length
    cdef bint is_large = size > (LARGE_BYTES // 16 if is_light else LARGE_BYTES)
    cdef int strands = 1
    if is_large or rows % (STEP // 2):
        while 2 * strands * turn <= TILE_BYTES // (4 if is_large else 16):
            strands *= 2
    return strands


cdef void plan_braids(Job *job, Plan *plan, bint is_light) noexcept nogil:
    cdef Axis *between = tiled_axis(&plan.between)
    plan.flat = True
    plan.staged = unusable(job, between) | with_gaps(job, between, tiled_axis(&plan.within))
    cdef Py_ssize_t turns = tile_size(job) // (plan.strands * between.length)
    turns -= turns % 4  # which kernels add up at a time
    if not (plan.staged or is_light):
        turns = max(turns, LINES_ACROSS // 2)
    plan.between.step, plan.within.step = between.length, turns * plan.strands


cdef void plan_across(Job *job, Plan *plan, bint is_light) noexcept nogil:
    """Outputs do not count, as in `short_row_length`."""
    cdef Py_ssize_t length = max(tiled_axis(&plan.within).length, 1), lines = LINES_ACROSS
    cdef bint is_large = bytes_in(job, job.inputs) > LARGE_BYTES
    cdef bint is_wide = tiled_axis(&plan.between).length >= WIDE
    if plan.staged or length <= STEP and not is_large:  # whole rows stay in the L1 cache
        plan.within.step = min(length, STEP)
        plan.between.step = tile_size(job) // STEP * (STEP // plan.within.step)
        return
    if is_light and (is_large or is_wide):
        lines = LINES_ACROSS // 4
    elif is_large and is_wide and length > LINES_ACROSS:
        lines = LINES_ACROSS // 2
    plan.within.step, plan.between.step = min(length, lines), MAX_TILE_ROWS


cdef void plan_rows(Job *job, Plan *plan, bint is_light) noexcept nogil:
    cdef Axis *between = tiled_axis(&plan.between)
    cdef Axis *within = tiled_axis(&plan.within)
    cdef Py_ssize_t size = tile_size(job), length = max(within.length, 1)
    plan.staged = unusable(job, between if plan.across else within)

    # Where whole rows fit, take as many as stay in the cache from one pass to the next.
    if plan.across:
        plan_across(job, plan, is_light)
    elif between == job.axes:  # a few rows, which are staged together
        plan.between.step = between.length
        plan.within.step = min(length, size // between.length // STEP * STEP)
    else:
        plan.within.step = min(length, size if plan.staged else GRAIN)
        # Unstaged, a tile may spill to the L2 cache: four times the rows save 5% in set-up.
        plan.between.step = max((size if plan.staged else 4 * size) // length, 1)
    plan.between.step = min(plan.between.step, between.length, MAX_TILE_ROWS)


cdef void cut_into_segments(Plan *plan) noexcept nogil:
    cdef Py_ssize_t pieces = tiles(&plan.within), size = plan.between.step * plan.within.step
    plan.segments = plan.segment_pieces = 1
    if pieces > 1:
        plan.segment_pieces = max((GRAIN - 1) // size, (pieces - 1) // MAX_SEGMENTS) + 1
        plan.segments = (pieces - 1) // plan.segment_pieces + 1


cdef void cut_for_threads(Job *job, Plan *plan, int threads) noexcept nogil:
    """Make enough tiles to share. The pieces of a row stay as they are, and so do its sums."""
    cdef Py_ssize_t rows = tiled_axis(&plan.between).length
    if not job.has_rows:
        plan.within.step = min(plan.within.step, GRAIN)
        plan.between.step = min(plan.between.step, GRAIN // plan.within.step)
    elif plan.across and plan.between.ndim == 1 and plan.strands == 1:
        plan.between.step = min(plan.between.step, ((rows - 1) // (threads * STEP) + 1) * STEP)
