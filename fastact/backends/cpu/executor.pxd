cimport cython

from fastact.backends.common.binder cimport Binder
from fastact.backends.cpu.kernel cimport Kernel
from fastact.backends.cpu.lookup cimport Table


@cython.final
cdef class Compiled:
    cdef Kernel kernel
    cdef object code
    cdef unsigned key
    cdef bint is_slower_than_a_table
    cdef Table table  # for the latest numbers


cdef class Executor(Binder):
    cdef object adapt
    cdef readonly tuple origin
    cdef dict kernels
    cdef Compiled latest

    cpdef object run(self, tuple inputs, tuple numbers, out, axis)
