cimport cython

from fastact.backends.common.binder cimport Binder
from fastact.backends.cpu.kernel cimport Kernel


@cython.final
cdef class Compiled:
    cdef Kernel kernel
    cdef object code
    cdef int cost  # of an element
    cdef unsigned key, halves  # the second has a bit for each operand that it takes as a half type


cdef class Executor(Binder):
    cdef object adapt
    cdef readonly tuple origin
    cdef dict kernels
    cdef Compiled latest
    cdef unsigned reread  # a bit for each of these inputs of the form

    cpdef object run(self, tuple inputs, tuple numbers, out, axis)
