cimport numpy as cnp

cdef bint overlap(cnp.ndarray a, cnp.ndarray b) except -1
cdef bint same_elements(cnp.ndarray source, cnp.ndarray out) noexcept
cdef bint overlaps_itself(cnp.ndarray array) except -1
