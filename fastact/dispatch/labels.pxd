cdef object if_matchable(ignored, dtype)
cdef int check_labels(dtype, classes) except -1
cdef tuple with_checked_labels(tuple inputs)
