cdef bint on_device(given) except -1
cdef object run_on_device(executor, tuple inputs, tuple numbers, tuple outs, axis)
