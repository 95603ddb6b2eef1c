cimport cython
from libc.stdint cimport uint32_t

from fastact.backends.common.job cimport Job
from fastact.backends.cpu.kernel cimport Kernel


@cython.final
cdef class Table:
    cdef Kernel kernel  # which looks the results up
    cdef bytes numbers
    cdef Py_ssize_t computed  # elements, with these numbers
    cdef bint is_full
    cdef uint32_t *entries  # the first result in the low half of each, and any second in the high

    cdef bint falls_due(self, Py_ssize_t size) noexcept
    cdef int prepare_filling(self, Job *job) except -1
