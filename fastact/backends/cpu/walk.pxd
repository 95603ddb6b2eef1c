from fastact.backends.common.job cimport Job
from fastact.backends.cpu.kernel cimport Kernel
from fastact.backends.cpu.plan cimport Plan

cdef int walk(
    Job *job, Plan *plan, Kernel *kernel, double *numbers, Py_ssize_t size, int threads
) except -1
