# The floating-point mode of a thread.

cdef extern from "<fenv.h>" nogil:
    ctypedef struct fenv_t:
        pass
    const fenv_t *FE_DFL_ENV
    int fegetenv(fenv_t *)
    int fesetenv(const fenv_t *)


cdef inline bint has_unusual_mode() noexcept nogil:
    """Whether it flushes subnormal numbers, or rounds other than to nearest."""
    cdef volatile double smallest_normal = 2.2250738585072014e-308
    cdef volatile double nudge = 1e-20
    return 1.5 * smallest_normal - smallest_normal == 0 or 1 + nudge != 1 - nudge
