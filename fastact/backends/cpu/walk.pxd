from fastact.backends.cpu.kernel cimport Kernel
from fastact.backends.cpu.plan cimport Job, Plan

cdef int walk(Job *job, Plan *plan, Kernel *kernel) except -1 nogil
