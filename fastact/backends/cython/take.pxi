# Running maxima and sums. Four terms are added plainly, and then float32 is summed in float64, and
# float64 with its rounding errors.

from libc.stdint cimport int32_t, int64_t

from fastact.backends.cython.totals cimport SPAN_BYTES, Totals, sum_error

ctypedef fused whole:
    int32_t
    int64_t

cdef enum:
    LANES = 8  # sums side by side along a row, which the C compiler keeps in registers


cdef inline void add(Totals totals, Py_ssize_t row, double term, bint is_wide) noexcept nogil:
    cdef double total = totals.high[row] + term
    if is_wide:
        totals.low[row] += sum_error(totals.high[row], term, total)
    totals.high[row] = total


cdef inline void add_line(Totals totals, real *terms, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        add(totals, i, terms[i], real is double)


cdef inline void add_four_lines(
    Totals totals, real *terms, Py_ssize_t step, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        four = (terms[i] + terms[i + step]) + (terms[i + 2 * step] + terms[i + 3 * step])
        add(totals, i, four, real is double)


cdef inline void add_halves(Totals lanes, Py_ssize_t half, bint is_wide) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(half):
        add(lanes, i, lanes.high[i + half], is_wide)
        if is_wide:
            lanes.low[i] += lanes.low[i + half]


cdef inline void add_along(Totals totals, Py_ssize_t row, real *terms, Py_ssize_t count) noexcept nogil:
    cdef double high[LANES]
    cdef double low[LANES]
    cdef Totals lanes = Totals(&high[0], &low[0])
    # Knowing the width, GCC would unroll the compensated sums into scalar code.
    cdef Py_ssize_t i, done = 0, width = <Py_ssize_t>opaque(<real>LANES) if real is double else LANES
    for i in range(LANES):
        high[i] = low[i] = 0
    while done + 4 * LANES <= count:
        add_four_lines(lanes, terms + done, LANES, width)
        done += 4 * LANES
    while done + LANES <= count:
        add_line(lanes, terms + done, width)
        done += LANES
    for i in range(done, count):
        add(totals, row, terms[i], real is double)
    add_halves(lanes, LANES // 2, real is double)
    add_halves(lanes, LANES // 4, real is double)
    for i in range(LANES // 4):
        add(totals, row, high[i], real is double)
        totals.low[row] += low[i]


cdef inline real larger(real a, real b) noexcept nogil:
    return pick(b > a, b, a)


cdef inline void raise_by_line(double *peaks, real *terms, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        peaks[i] = larger(peaks[i], <double>terms[i])


cdef inline void raise_by_four_lines(
    double *peaks, real *terms, Py_ssize_t step, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        four = larger(larger(terms[i], terms[i + step]), larger(terms[i + 2 * step], terms[i + 3 * step]))
        peaks[i] = larger(peaks[i], <double>four)


cdef inline double raised(real peak, real *terms, Py_ssize_t count, whole *bits_as) noexcept nogil:
    """Only a maximum of integers vectorises, so it goes by bits. Negative numbers' run backwards.

    The unused pointer picks an integer of their size.
    """
    cdef Py_ssize_t i, quarter = min(count, (count + 4 * LANES - 1) // (4 * LANES) * LANES)
    # Quarters fill whole registers, and so may overlap.
    cdef Py_ssize_t last = count - quarter, second = min(quarter, last), third = min(2 * quarter, last)
    cdef whole term = 0
    memcpy(&term, &peak, sizeof(term))
    cdef whole most = term, least = term
    for i in range(quarter):
        four = larger(larger(terms[i], terms[i + second]), larger(terms[i + third], terms[i + last]))
        memcpy(&term, &four, sizeof(term))
        most, least = max(most, term), min(least, term)
    term = most if most >= 0 else least
    memcpy(&peak, &term, sizeof(term))
    return peak


cdef inline void take_along(
    Totals totals, real *terms, Py_ssize_t step, Py_ssize_t lines, Py_ssize_t count, bint is_max
) noexcept nogil:
    cdef Py_ssize_t line, part, span = SPAN_BYTES // sizeof(real)
    for line in range(lines):
        row = terms + line * step
        if not is_max:
            for part in range((count + span - 1) // span):
                add_along(totals, line, row + part * span, min(count - part * span, span))
        elif real is float:
            totals.high[line] = raised(<real>totals.high[line], row, count, <int32_t *>NULL)
        else:
            totals.high[line] = raised(<real>totals.high[line], row, count, <int64_t *>NULL)


cdef inline void take_across(
    Totals totals, real *terms, Py_ssize_t step, Py_ssize_t lines, Py_ssize_t count, bint is_max
) noexcept nogil:
    cdef Py_ssize_t line, fours = lines - lines % 4
    for line in range(0, fours, 4):
        if is_max:
            raise_by_four_lines(totals.high, terms + line * step, step, count)
        else:
            add_four_lines(totals, terms + line * step, step, count)
    for line in range(fours, lines):
        if is_max:
            raise_by_line(totals.high, terms + line * step, count)
        else:
            add_line(totals, terms + line * step, count)


cdef void take(
    Totals totals, Lines terms, Py_ssize_t lines, Py_ssize_t count, int size, bint is_max, bint across
) noexcept nogil:
    if size == 4 and across:
        take_across(totals, <float *>terms.data, terms.stride // 4, lines, count, is_max)
    elif size == 4:
        take_along(totals, <float *>terms.data, terms.stride // 4, lines, count, is_max)
    elif across:
        take_across(totals, <double *>terms.data, terms.stride // 8, lines, count, is_max)
    else:
        take_along(totals, <double *>terms.data, terms.stride // 8, lines, count, is_max)
