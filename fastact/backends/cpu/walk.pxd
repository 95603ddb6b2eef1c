from fastact.backends.common.job cimport Job
from fastact.backends.cpu.kernel cimport Kernel
from fastact.backends.cpu.plan cimport Plan

cdef enum:
    GIL_FREE_SIZE = 1 << 14  # a smaller call is over in microseconds


cdef int walk(
    Job *job, Plan *plan, Kernel *kernel, double *numbers, Py_ssize_t size, int threads
) except -1
