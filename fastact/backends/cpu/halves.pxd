from libc.stdint cimport uint16_t

cdef void widen(uint16_t *source, char *target, Py_ssize_t count, bint is_brain, int size) noexcept nogil
cdef void narrow(float *source, uint16_t *target, Py_ssize_t count, bint is_brain) noexcept nogil
