# Blocks of arrays, as the built loops take them.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset


cdef struct Lines:  # whose items are side by side
    char *data
    Py_ssize_t stride


cdef struct Block:
    Py_ssize_t line
    Py_ssize_t column
    Py_ssize_t lines
    Py_ssize_t count


# Widens a line of a half type to float32, or narrows one to it.
ctypedef void (*Convert)(char *target, char *source, Py_ssize_t count, bint is_brain) noexcept nogil


cdef inline char *line_of(Lines lines, Py_ssize_t line) noexcept nogil:
    return lines.data + line * lines.stride


cdef inline void fill(char *target, char *item, Py_ssize_t count, int size) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t single = 0
    cdef uint64_t wide = 0
    if size == 1:
        memset(target, item[0], count)
    elif size == 4:
        memcpy(&single, item, 4)
        for i in range(count):
            memcpy(target + 4 * i, &single, 4)
    else:
        memcpy(&wide, item, 8)
        for i in range(count):
            memcpy(target + 8 * i, &wide, 8)


cdef inline void spread(Lines target, Lines source, Block block, int size) noexcept nogil:
    """The first item of each line, all along it."""
    cdef Py_ssize_t line
    for line in range(block.lines):
        fill(line_of(target, line), line_of(source, line), block.count, size)


cdef inline void copy(
    Lines target, Lines source, Block block, int size, Convert convert, char half
) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(block.lines):
        if half:
            convert(line_of(target, line), line_of(source, line), block.count, half == b"V")
        else:
            memcpy(line_of(target, line), line_of(source, line), block.count * size)
