from libc.math cimport INFINITY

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


cdef inline void clear(Totals totals, Py_ssize_t rows, bint is_max) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows):
        totals.high[i], totals.low[i] = -INFINITY if is_max else 0, 0


cdef inline void read_singles(Totals totals, float *target, Py_ssize_t rows, bint remainder) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows):
        target[i] = totals.high[i] - <float>totals.high[i] if remainder else totals.high[i]


cdef inline void read_doubles(Totals totals, double *target, Py_ssize_t rows, bint remainder) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows):
        high, low = totals.high[i], totals.low[i]
        rounded = high + (low if low == low else 0)  # an infinite sum's error is NaN
        target[i] = sum_error(high, low, rounded) if remainder else rounded
