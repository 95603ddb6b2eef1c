# Step from tile to tile.

from fastact.backends.common.job cimport MAX_AXES, MAX_OPERANDS, Axis


# Axes that are walked together: one in steps of a tile, the others one place at a time.
cdef struct Course:
    Py_ssize_t step
    int ndim
    int tiled  # which one
    Axis *axes[MAX_AXES]


cdef struct Position:
    char *data[MAX_OPERANDS]
    Py_ssize_t index[MAX_AXES]


cdef inline Axis *tiled_axis(Course *course) noexcept nogil:
    return course.axes[course.tiled]


cdef inline Py_ssize_t step_along(Course *course, int axis) noexcept nogil:
    return course.step if axis == course.tiled else 1


cdef inline Py_ssize_t tiles_along(Course *course, int axis) noexcept nogil:
    cdef Py_ssize_t length = course.axes[axis].length
    if axis != course.tiled:
        return length
    return 1 if length <= course.step else (length - 1) // course.step + 1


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
            position.index[axis] = tile % tiles_along(course, axis) * step_along(course, axis)
            tile //= tiles_along(course, axis)
            for operand in range(operand_count):
                position.data[operand] += position.index[axis] * course.axes[axis].strides[operand]


cdef inline bint advance(Position *position, Course *course, int operand_count) noexcept nogil:
    """Move to the next tile. After the last, return False, with `position` back at the first."""
    cdef int axis, operand
    cdef Py_ssize_t move
    for axis in range(course.ndim):
        move = step_along(course, axis)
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
    return min(course.step, tiled_axis(course).length - position.index[course.tiled])
