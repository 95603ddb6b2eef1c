from fastact.backends.common.job cimport Job
from fastact.backends.cpu.plan cimport Plan


cdef void orient(Job *job, Plan *plan) noexcept nogil
