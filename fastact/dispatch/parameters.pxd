cdef class Parameters:
    cdef bint only_arrays
    cdef readonly object signature
    cdef str function
    cdef list declared

    cpdef tuple read(self, tuple args, dict named)
    cdef object misuse(self, tuple args, dict named)


cdef object as_operand(given)
