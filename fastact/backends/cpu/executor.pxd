from fastact.backends.common.binder cimport Binder
from fastact.backends.cpu.compiled cimport Compiled


cdef class Executor(Binder):
    cdef object adapt
    cdef readonly tuple origin
    cdef dict kernels
    cdef Compiled latest

    cpdef object run(self, tuple inputs, tuple numbers, out, axis)
