cimport numpy as cnp

cdef bint overlaps_itself(cnp.ndarray array) except -1
cdef int check_apart(tuple outs) except -1
cdef bint overlap(cnp.ndarray a, cnp.ndarray b) except -1
cdef bint same_elements(cnp.ndarray source, cnp.ndarray out) noexcept
