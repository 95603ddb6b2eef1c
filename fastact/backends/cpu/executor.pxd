cimport cython

from fastact.backends.cpu.kernel cimport Kernel
from fastact.backends.cpu.layout cimport Shape
from fastact.backends.cpu.plan cimport Job
from fastact.backends.cpu.staging cimport Item


@cython.final
cdef class Compiled:
    cdef Kernel kernel
    cdef object code


cdef class Executor:
    cdef readonly object form
    cdef object adapt
    cdef tuple names
    cdef unsigned optional, masks  # a bit for each input
    cdef int outputs, summed_to
    cdef bint has_axis
    cdef list kernels

    cpdef object run(self, tuple inputs, tuple numbers, out, axis)
