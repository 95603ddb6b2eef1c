from fastact.backends.cpu.executor cimport Executor

cdef bint is_tensor(given) except -1
cdef object run_on_tensors(Executor executor, tuple inputs, tuple numbers, tuple outs, axis)
