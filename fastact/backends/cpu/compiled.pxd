cimport cython

from fastact.backends.common.job cimport Job
from fastact.backends.cpu.kernel cimport Kernel
from fastact.backends.cpu.lookup cimport Table
from fastact.backends.cpu.plan cimport Plan


@cython.final
cdef class Compiled:
    cdef Kernel kernel
    cdef object code
    cdef unsigned key  # the executor's
    cdef int number_count
    cdef bint is_slower_than_a_table
    cdef Table table  # for the latest numbers

    cdef int run(self, Job *job, Plan *plan, double *numbers, Py_ssize_t size) except -1


cdef inline double threads_worth(Kernel *kernel, Py_ssize_t size) noexcept:
    """Each needs 2**24 steps on a byte, or about 50 microseconds. For less, a helper wakes too late."""
    return <double>size * kernel.cost / (1 << 24)
