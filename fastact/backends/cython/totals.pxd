cdef struct Totals:  # one for each row, in two parts
    double *high
    double *low


cdef void clear(Totals totals, Py_ssize_t rows, bint is_max) noexcept nogil
cdef void take_across(Totals totals, char *terms, Py_ssize_t count, int size, bint is_max) noexcept nogil
cdef void take_along(Totals total, char *terms, Py_ssize_t count, int size, bint is_max) noexcept nogil
cdef void read(Totals totals, char *target, Py_ssize_t rows, int size, bint remainder) noexcept nogil
