# The floating-point mode of a thread.

cdef extern from "<fenv.h>" nogil:
    ctypedef struct fenv_t:
        pass
    const fenv_t *FE_DFL_ENV
    int fegetenv(fenv_t *)
    int fesetenv(const fenv_t *)


cdef inline bint has_unusual_mode() noexcept nogil:
    """Whether it flushes subnormal numbers, or rounds other than to nearest."""
    cdef volatile double subnormal = 1e-310  # making one takes Intel's CPUs 150 cycles
    cdef volatile double nudge = 1e-20
    return subnormal + subnormal == 0 or 1 + nudge != 1 - nudge
