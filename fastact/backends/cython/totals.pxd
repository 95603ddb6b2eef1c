cdef struct Totals:  # one for each row, in two parts
    double *high
    double *low


# Adds terms to the totals: one to each if `across`, and otherwise all to the first.
ctypedef void (*Take)(
    Totals totals, char *terms, Py_ssize_t count, int size, bint is_max, bint across
) noexcept nogil


cdef inline double sum_error(double a, double b, double total) noexcept nogil:
    cdef double b_part = total - a
    return (a - (total - b_part)) + (b - b_part)
