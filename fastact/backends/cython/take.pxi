# Running maxima and sums. float32 is summed in float64, and float64 with its rounding errors.

from fastact.backends.cython.totals cimport Totals, sum_error

cdef enum:
    LANES = 32  # totals side by side along a row, which the C compiler can vectorise


cdef inline void add_each(Totals totals, real *terms, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total
    for i in range(count):
        total = totals.high[i] + terms[i]
        if real is double:
            totals.low[i] += sum_error(totals.high[i], terms[i], total)
        totals.high[i] = total


cdef inline void add_all(Totals total, real *terms, Py_ssize_t count) noexcept nogil:
    cdef double high[LANES]
    cdef double low[LANES]
    cdef Totals lanes = Totals(&high[0], &low[0])
    cdef Py_ssize_t i, width = LANES
    for i in range(LANES):
        high[i] = low[i] = 0
    for i in range(count // LANES):
        add_each(lanes, terms + i * LANES, LANES)
    add_each(lanes, terms + count // LANES * LANES, count % LANES)
    for _ in range(5):
        width //= 2
        for i in range(width):
            if real is double:
                low[i] += low[i + width] + sum_error(high[i], high[i + width], high[i] + high[i + width])
            high[i] += high[i + width]
    total.low[0] += low[0]
    add_each(total, &high[0], 1)


cdef inline void raise_each(real *peaks, real *terms, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        peaks[i] = pick(terms[i] > peaks[i], terms[i], peaks[i])


cdef inline void raise_all(real *peak, real *terms, Py_ssize_t count) noexcept nogil:
    cdef real peaks[LANES]
    cdef Py_ssize_t i, width = LANES
    for i in range(LANES):
        peaks[i] = peak[0]
    for i in range(count // LANES):
        raise_each(&peaks[0], terms + i * LANES, LANES)
    raise_each(&peaks[0], terms + count // LANES * LANES, count % LANES)
    for _ in range(5):
        width //= 2
        raise_each(&peaks[0], &peaks[width], width)
    peak[0] = peaks[0]


cdef inline void take_as(
    Totals totals, real *terms, Py_ssize_t count, bint is_max, bint across
) noexcept nogil:
    cdef Py_ssize_t i
    cdef real peak
    if is_max and across:
        for i in range(count):
            totals.high[i] = pick(terms[i] > totals.high[i], <double>terms[i], totals.high[i])
    elif is_max:
        peak = totals.high[0]
        raise_all(&peak, terms, count)
        totals.high[0] = peak
    elif across:
        add_each(totals, terms, count)
    else:
        add_all(totals, terms, count)


cdef void take(
    Totals totals, char *terms, Py_ssize_t count, int size, bint is_max, bint across
) noexcept nogil:
    if size == 4:
        take_as(totals, <float *>terms, count, is_max, across)
    else:
        take_as(totals, <double *>terms, count, is_max, across)
