"""Convert runs of float16 and bfloat16, in loops that a C compiler can vectorise."""

from libc.stdint cimport int32_t, uint32_t

cdef union Word:
    float number
    int32_t bits

ctypedef fused real:
    float
    double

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


cdef inline void widen_to(
    uint16_t *source, real *target, Py_ssize_t count, bint is_brain
) noexcept nogil:
    cdef Py_ssize_t i
    if is_brain:
        for i in range(count):
            target[i] = number(<uint32_t>source[i] << 16)
    else:
        for i in range(count):
            target[i] = from_float16(source[i])


cdef void widen(
    uint16_t *source, char *target, Py_ssize_t count, bint is_brain, int size
) noexcept nogil:
    if size == 4:
        widen_to(source, <float *>target, count, is_brain)
    else:
        widen_to(source, <double *>target, count, is_brain)


cdef void narrow(float *source, uint16_t *target, Py_ssize_t count, bint is_brain) noexcept nogil:
    cdef Py_ssize_t i
    if is_brain:
        for i in range(count):
            target[i] = pick(source[i] != source[i], -1, rounded_off(bits_of(source[i]), 16))
    else:
        for i in range(count):
            target[i] = to_float16(source[i])
