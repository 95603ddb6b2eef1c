cimport numpy as cnp

cdef bint overlaps_itself(cnp.ndarray array) except -1
cdef int check_apart(tuple outs) except -1
cdef bint endangered(source, tuple outs) except -1
