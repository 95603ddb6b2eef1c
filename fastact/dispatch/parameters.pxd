cdef class Parameters:
    cdef bint one_array  # whether a learned array is the only parameter
    cdef readonly object signature
    cdef str function
    cdef list declared
    cdef object check

    cpdef tuple read(self, tuple args, dict named)
    cdef object misuse(self, tuple args, dict named)


cdef object as_operand(given)
cpdef int read_order(order, int highest) except -1
