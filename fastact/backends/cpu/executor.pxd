cimport cython

from fastact.backends.common.binder cimport Binder
from fastact.backends.cpu.kernel cimport Kernel


@cython.final
cdef class Compiled:
    cdef Kernel kernel
    cdef object code


cdef class Executor(Binder):
    cdef object adapt
    cdef list kernels

    cpdef object run(self, tuple inputs, tuple numbers, out, axis)
