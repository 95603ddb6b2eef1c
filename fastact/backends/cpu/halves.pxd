# Convert runs of float16 and bfloat16, in loops that a C compiler can vectorise. They are inline,
# so that the Cython back end has them for each instruction set.

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcpy

cdef union Word:
    float number
    int32_t bits

cdef enum:
    ONE = 1 << 23  # in float32's exponent
    REBIAS = (127 - 15) * ONE
    SMALLEST_NORMAL = REBIAS + ONE
    OVERFLOW = REBIAS + 31 * ONE
    INFINITE = 255 * ONE


cdef inline float number(int32_t bits) noexcept nogil:
    cdef Word word
    word.bits = bits
    return word.number


cdef inline int32_t bits_of(float number) noexcept nogil:
    cdef Word word
    word.number = number
    return word.bits


cdef inline int32_t pick(bint condition, int32_t a, int32_t b) noexcept nogil:
    return b ^ (a ^ b) & -<int32_t>condition


cdef inline float from_float16(uint32_t half) noexcept nogil:
    cdef int32_t size = ((half & 0x7FFF) << 13) + REBIAS
    cdef int32_t tiny = bits_of(number(size + ONE) - number(SMALLEST_NORMAL))
    size = pick(size < SMALLEST_NORMAL, tiny, size + pick(size >= OVERFLOW, REBIAS, 0))
    return number(size | <int32_t>((half & 0x8000) << 16))


cdef inline uint32_t rounded_off(uint32_t bits, int places) noexcept nogil:
    """To nearest, ties to even."""
    return (bits + (1 << places - 1) - 1 + (bits >> places & 1)) >> places


cdef inline uint16_t to_float16(float x) noexcept nogil:
    cdef int32_t size = bits_of(x) & 0x7FFFFFFF
    cdef int32_t tiny = bits_of(number(size) + <float>0.5) - bits_of(0.5)  # 0.5's ULP is the least
    cdef int32_t half = pick(size < SMALLEST_NORMAL, tiny, rounded_off(size - REBIAS, 13))
    half = pick(size >= OVERFLOW, pick(size > INFINITE, 0x7E00, 0x7C00), half)
    return half | bits_of(x) >> 16 & 0x8000


cdef inline void widen(char *target, char *source, Py_ssize_t count, bint is_brain) noexcept nogil:
    """To float32. The halves need not be aligned."""
    cdef Py_ssize_t i
    cdef uint16_t half = 0
    for i in range(count):
        memcpy(&half, source + 2 * i, 2)
        (<float *>target)[i] = number(<uint32_t>half << 16) if is_brain else from_float16(half)


cdef inline void narrow(char *target, char *source, Py_ssize_t count, bint is_brain) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint16_t half
    for i in range(count):
        x = (<float *>source)[i]
        half = pick(x != x, -1, rounded_off(bits_of(x), 16)) if is_brain else to_float16(x)
        memcpy(target + 2 * i, &half, 2)
