# What the generated loops are written in.

from libc.math cimport INFINITY, NAN, copysign, copysignf, fabs, fabsf, fma, fmaf, sqrt, sqrtf
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from fastact.backends.cpu.halves cimport narrow, widen
from fastact.backends.cython.lines cimport Lines, line_of

cdef extern from *:
    ctypedef float *floats "float *__restrict"
    ctypedef double *doubles "double *__restrict"
    ctypedef char *bytes_ "char *__restrict"

ctypedef fused real:
    float
    double


cdef inline real pick(bint condition, real a, real b) noexcept nogil:
    return a if condition else b


cdef inline real opaque(real bound) noexcept nogil:
    """Knowing a bound, GCC works out what follows it twice, and blends the two."""
    cdef volatile real hidden = bound
    return hidden


cdef inline uint32_t bitsf(float x) noexcept nogil:
    cdef uint32_t result = 0
    memcpy(&result, &x, sizeof(x))
    return result


cdef inline uint64_t bits(double x) noexcept nogil:
    cdef uint64_t result = 0
    memcpy(&result, &x, sizeof(x))
    return result


cdef inline float from_bitsf(uint32_t x) noexcept nogil:
    cdef float result = 0
    memcpy(&result, &x, sizeof(x))
    return result


cdef inline double from_bits(uint64_t x) noexcept nogil:
    cdef double result = 0
    memcpy(&result, &x, sizeof(x))
    return result


# By bits, because GCC turns a chain of conditional expressions into a tangle of branches.

cdef inline float blendf(bint condition, float a, float b) noexcept nogil:
    cdef uint32_t mask = -<uint32_t>condition
    return from_bitsf(bitsf(a) & mask | bitsf(b) & ~mask)


cdef inline double blend(bint condition, double a, double b) noexcept nogil:
    cdef uint64_t mask = -<uint64_t>condition
    return from_bits(bits(a) & mask | bits(b) & ~mask)
