"""Choose the order in which to visit a job's elements."""

from fastact.backends.common.job cimport Axis, simplify, with_gaps
from fastact.backends.cpu.course cimport Course, tiled_axis
from fastact.backends.cpu.plan cimport STEP, TINY_ELEMENTS

cdef enum:
    SHORT_ROW_BYTES = 256  # of all inputs. Under this, transposing costs less than finishing each row.
    SHORT_ACROSS = 16  # fewer rows than this leave a register's lanes empty
    TINY_ROWS = 256  # as TINY_ELEMENTS, for a job with rows
    # The least that repays joining strands: of each row, and of all that are interleaved.
    BRAID_LENGTH = 256
    BRAID_SIZE = 3072

cdef Axis SINGLE
SINGLE.length = 1


cdef void orient(Job *job, Plan *plan) noexcept nogil:
    """Choose the axes of a tile, and the one that lanes follow. A kernel is picked by that."""
    simplify(job)
    plan.between.ndim = plan.within.ndim = plan.between.tiled = plan.within.tiled = 0
    cdef Course *course
    cdef bint in_row
    cdef int axis
    for axis in range(job.ndim):
        in_row = job.axes[axis].in_row if job.has_rows else axis == 0
        course = &plan.within if in_row else &plan.between
        course.axes[course.ndim] = &job.axes[axis]
        course.ndim += 1
    at_least_one_axis(&plan.between)
    at_least_one_axis(&plan.within)
    avoid_tiny_tiles(job, plan)
    plan.may_braid = job.has_rows and may_braid(job, plan)
    plan.across = plan.may_braid or job.has_rows and runs_across(job, plan)


cdef inline void at_least_one_axis(Course *course) noexcept nogil:
    if course.ndim == 0:
        course.axes[0] = &SINGLE
        course.ndim = 1


cdef inline void avoid_tiny_tiles(Job *job, Plan *plan) noexcept nogil:
    """If the two nearest axes hold little, tile a longer one. The nearer then go round within it."""
    if not is_tiny(job, plan.between.axes[0], plan.within.axes[0]):
        return
    tile_the_longest(&plan.between)
    if tiled_axis(&plan.between).length * plan.within.axes[0].length < TINY_ELEMENTS:
        tile_the_longest(&plan.within)


cdef inline bint is_tiny(Job *job, Axis *between, Axis *within) noexcept nogil:
    cdef bint interleaved = between == job.axes
    if interleaved and between.length >= SHORT_ACROSS:  # its lanes need no staging
        return False
    if between.length * within.length <= (TINY_ROWS if job.has_rows else TINY_ELEMENTS):
        return True
    # Too few rows for lanes across them, and too short for lanes along them.
    cdef bint are_few = between.length < (SHORT_ACROSS // 2 if interleaved else 2 * SHORT_ACROSS)
    return job.has_rows and are_few and within.length < short_row_length(job, between, within)


cdef inline void tile_the_longest(Course *course) noexcept nogil:
    cdef int axis
    for axis in range(1, course.ndim):
        if course.axes[axis].length > 2 * tiled_axis(course).length:
            course.tiled = axis


cdef inline Py_ssize_t short_row_length(Job *job, Axis *between, Axis *within) noexcept nogil:
    """Outputs do not count, so that a value is summed the same way with its gradient or without."""
    cdef int index, dense = 1
    if within.length % 16 == 0:  # at other lengths a row's tail costs more than another transpose
        for index in range(1, job.inputs):
            dense += between.strides[index] != 0 and within.strides[index] != 0
    return min(SHORT_ROW_BYTES // (dense * job.operands[job.inputs].item.size), STEP)


cdef inline bint runs_across(Job *job, Plan *plan) noexcept nogil:
    """Lanes follow memory, unless that way is so short that a transposed copy is cheaper."""
    cdef Axis *between = tiled_axis(&plan.between)
    cdef Axis *within = tiled_axis(&plan.within)
    cdef bint is_short = within.length < short_row_length(job, between, within)
    if between == job.axes:
        return is_short or between.length >= SHORT_ACROSS
    return is_short and between.length >= 2 * SHORT_ACROSS


cdef inline bint may_braid(Job *job, Plan *plan) noexcept nogil:
    cdef Axis *between = tiled_axis(&plan.between)
    cdef Axis *within = tiled_axis(&plan.within)
    if between.length < 2 or within.length < BRAID_LENGTH or between.length * within.length < BRAID_SIZE:
        return False
    return not with_gaps(job, between, within) & 1
