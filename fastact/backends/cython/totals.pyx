"""Running maxima and sums. float32 is summed in float64, and float64 with its rounding errors."""

from libc.math cimport INFINITY

cdef enum:
    LANES = 32  # totals side by side along a row, which the C compiler can vectorise

ctypedef fused real:
    float
    double


cdef inline double sum_error(double a, double b, double total) noexcept nogil:
    cdef double b_part = total - a
    return (a - (total - b_part)) + (b - b_part)


cdef void clear(Totals totals, Py_ssize_t rows, bint is_max) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows):
        totals.high[i], totals.low[i] = -INFINITY if is_max else 0, 0


cdef inline void take(Totals totals, real *terms, Py_ssize_t count, bint is_max) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total, term
    if is_max:
        for i in range(count):
            total, term = totals.high[i], terms[i]
            totals.high[i] = term if term > total else total
        return
    for i in range(count):
        total = totals.high[i] + terms[i]
        if real is double:
            totals.low[i] += sum_error(totals.high[i], terms[i], total)
        totals.high[i] = total


cdef void take_across(
    Totals totals, char *terms, Py_ssize_t count, int size, bint is_max
) noexcept nogil:
    if size == 4:
        take(totals, <float *>terms, count, is_max)
    else:
        take(totals, <double *>terms, count, is_max)


cdef void take_along(
    Totals total, char *terms, Py_ssize_t count, int size, bint is_max
) noexcept nogil:
    cdef double high[LANES]
    cdef double low[LANES]
    cdef Totals lanes = Totals(&high[0], &low[0])
    cdef Py_ssize_t i, width = LANES
    clear(lanes, LANES, is_max)
    while count > 0:
        take_across(lanes, terms, min(count, LANES), size, is_max)
        terms, count = terms + LANES * size, count - LANES
    while width > 1:
        width //= 2
        for i in range(width):
            low[i] += low[i + width]
        take(lanes, &high[width], width, is_max)
    total.low[0] += low[0]
    take(total, &high[0], 1, is_max)


cdef void read(
    Totals totals, char *target, Py_ssize_t rows, int size, bint remainder
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double high, low, rounded
    for i in range(rows):
        high, low = totals.high[i], totals.low[i]
        rounded = high + low if low == low else high  # an infinite sum's error is NaN
        if size == 4:
            (<float *>target)[i] = rounded - <float>rounded if remainder else rounded
        else:
            (<double *>target)[i] = sum_error(high, low, rounded) if remainder else rounded
