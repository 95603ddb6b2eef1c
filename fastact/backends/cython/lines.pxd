# A block of an array, as the built loops take it. The items of a line are side by side.
cdef struct Lines:
    char *data
    Py_ssize_t stride


cdef inline char *line_of(Lines lines, Py_ssize_t line) noexcept nogil:
    return lines.data + line * lines.stride


# Widens a line of a half type to float32, or narrows one to it.
ctypedef void (*Convert)(char *target, char *source, Py_ssize_t count, bint is_brain) noexcept nogil
