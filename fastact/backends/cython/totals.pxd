from fastact.backends.cython.lines cimport Lines

# Terms are summed in the same groups whatever the size of a block, which must hold whole groups.
cdef enum:
    SPAN_BYTES = 1024  # along a row
    LINES_ACROSS = 4


cdef struct Totals:  # one for each row, in two parts
    double *high
    double *low


# Adds a block of terms to the totals: of each column if `across`, and otherwise of each line.
ctypedef void (*Take)(
    Totals totals, Lines terms, Py_ssize_t lines, Py_ssize_t count, int size, bint is_max, bint across
) noexcept nogil


cdef inline double sum_error(double a, double b, double total) noexcept nogil:
    cdef double b_part = total - a
    return (a - (total - b_part)) + (b - b_part)
