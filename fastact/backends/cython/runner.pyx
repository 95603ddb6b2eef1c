"""A kernel that runs built loops one after another, on chunks that stay in the L1 cache."""

from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fastact.backends.cpu.kernel cimport Tile, TileOperand
from fastact.backends.cython.totals cimport Take, Totals, sum_error

cdef enum:
    BUFFER_BYTES = 1 << 16  # on the stack, of which a thread may have little
    MOST_CHUNK_BYTES = 2048
    MOST_SLOTS = 512
    MOST = 32  # of anything else

ctypedef void (*Loop)(void **arrays, double *numbers, Py_ssize_t count) noexcept nogil


# A loop, and the slots of its arrays. A slot points at one chunk, in an operand or in a buffer.
cdef struct Step:
    Loop loop
    int number  # the first that it reads, or -1 for `constant`
    double constant
    int count
    int slots[MOST]


cdef struct Steps:
    int count
    Step *each


cdef struct Link:
    int slot
    int other
    bint flag


cdef struct Links:
    int count
    Link each[MOST]


cdef struct Sweep:
    Links totals  # from a reduction; the flag picks its remainder
    Steps row_steps
    Links spreads  # from a slot with a value for each row; with the flag, a line needs it only once
    Links loads  # from an operand; the flag marks a mask
    Steps steps
    Links stores  # to an operand
    Links terms  # to a reduction; the flag marks a maximum


cdef struct Script:
    int size  # of an item
    int slots
    int chunk_bytes
    bint across
    Take take
    Sweep *sweeps


cdef struct State:
    Tile *tile
    Script *script
    Sweep *sweep
    char *slots[MOST_SLOTS]
    char *buffers


cdef class Runner:
    cdef Script script
    cdef list memory

    def __init__(self, size, across, sweeps, take):
        self.memory = []
        cdef Sweep *sweep = <Sweep *>self.allocate(len(sweeps) * sizeof(Sweep))
        slots = max([given["slots"] for given in sweeps])
        if slots > MOST_SLOTS:
            raise ValueError(f"the formula holds {slots} values at once, but may hold {MOST_SLOTS}")
        chunk_bytes = min(BUFFER_BYTES // slots, MOST_CHUNK_BYTES) // 64 * 64
        self.script = Script(size, slots, chunk_bytes, across, <Take><size_t>take, sweep)
        for given in sweeps:
            sweep[0] = Sweep(
                links(given["totals"]), self.steps(given["row_steps"]), links(given["spreads"]),
                links(given["loads"]), self.steps(given["steps"]), links(given["stores"]),
                links(given["terms"]),
            )
            sweep += 1

    cdef char *allocate(self, size) except NULL:
        self.memory.append(bytearray(size + 1))
        return self.memory[len(self.memory) - 1]

    cdef Steps steps(self, list given) except *:
        cdef Steps made = Steps(len(given), <Step *>self.allocate(len(given) * sizeof(Step)))
        for i, (address, number, constant, *slots) in enumerate(given):
            assert len(slots) <= MOST
            made.each[i].loop, made.each[i].count = <Loop><size_t>address, len(slots)
            made.each[i].number, made.each[i].constant = number, constant
            for j, slot in enumerate(slots):
                made.each[i].slots[j] = slot
        return made

    @property
    def address(self):
        return <size_t>run

    @property
    def context(self):
        return <size_t>&self.script


cdef Links links(list given) except *:
    cdef Links made
    assert len(given) <= MOST
    made.count = len(given)
    for i, (slot, other, flag) in enumerate(given):
        made.each[i] = Link(slot, other, flag)
    return made


cdef void run(Tile *tile, void *context) noexcept nogil:
    cdef char memory[BUFFER_BYTES + 64]
    cdef State state
    cdef Script *script = <Script *>context
    cdef Py_ssize_t first, line, column, count, chunk = script.chunk_bytes // script.size
    cdef int i
    state.tile, state.script, state.sweep = tile, script, &script.sweeps[tile.sweep]
    if tile.merging:
        merge(&state)
        return
    state.buffers = <char *>memory + (-<size_t>memory) % 64
    for i in range(script.slots):
        state.slots[i] = buffer(&state, i)
    if is_direct(&state):
        chunk = max(tile.columns, 1)

    cdef Py_ssize_t rows = tile.columns if script.across else tile.lines
    first = 0
    while first < rows:
        count = min(rows - first, chunk)
        start_rows(&state, first, count)
        if script.across:
            for line in range(tile.lines):
                run_chunk(&state, line, first, count, first)
        else:
            for line in range(first, first + count):
                column = 0
                while column < tile.columns:
                    run_chunk(&state, line, column, min(tile.columns - column, chunk), first)
                    column += chunk
        first += count


cdef inline char *buffer(State *state, int slot) noexcept nogil:
    return state.buffers + slot * state.script.chunk_bytes


cdef inline bint is_aligned(TileOperand operand, int size) noexcept nogil:
    return (<size_t>operand.data | operand.line_stride) & (size - 1) == 0


cdef inline bint can_read(State *state, Link load) noexcept nogil:
    """Whether a loop can read this operand where it is. It assumes that no result is there too."""
    cdef TileOperand operand = state.tile.operands[load.other]
    cdef int i
    for i in range(state.sweep.stores.count):
        if state.tile.operands[state.sweep.stores.each[i].other].data == operand.data:
            return False
    return operand.column_stride and (load.flag or is_aligned(operand, state.script.size))


cdef inline bint is_direct(State *state) noexcept nogil:
    """Whether the pass needs no buffer, and so no chunks."""
    cdef Sweep *sweep = state.sweep
    cdef int i
    for i in range(sweep.loads.count):
        if not can_read(state, sweep.loads.each[i]):
            return False
    for i in range(sweep.stores.count):
        if not is_aligned(state.tile.operands[sweep.stores.each[i].other], state.script.size):
            return False
    if sweep.steps.count != 1 or sweep.terms.count or sweep.totals.count:
        return False
    return sweep.steps.each[0].count == sweep.loads.count + sweep.stores.count


cdef inline Totals totals_of(State *state, char *place, int reduction, Py_ssize_t row) noexcept nogil:
    cdef char *high = place + 2 * reduction * state.tile.totals_stride
    return Totals(<double *>high + row, <double *>(high + state.tile.totals_stride) + row)


cdef void merge(State *state) noexcept nogil:
    """Each line of the tile is one row."""
    cdef Tile *tile = state.tile
    cdef Py_ssize_t row
    cdef int i
    for i in range(state.sweep.terms.count):
        link = state.sweep.terms.each[i]
        running = totals_of(state, tile.running, link.other, 0)
        later = totals_of(state, tile.merging, link.other, 0)
        state.script.take(running, <char *>later.high, tile.lines, sizeof(double), link.flag, True)
        for row in range(tile.lines):
            running.low[row] += later.low[row]


cdef inline void clear(Totals totals, Py_ssize_t rows, bint is_max) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows):
        totals.high[i], totals.low[i] = -INFINITY if is_max else 0, 0


cdef void read(
    Totals totals, char *target, Py_ssize_t rows, int size, bint remainder
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double high, low, rounded
    for i in range(rows):
        high, low = totals.high[i], totals.low[i]
        rounded = high + low if low == low else high  # an infinite sum's error is NaN
        if size == 4:
            (<float *>target)[i] = rounded - <float>rounded if remainder else rounded
        else:
            (<double *>target)[i] = sum_error(high, low, rounded) if remainder else rounded


cdef inline void start_rows(State *state, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    cdef Sweep *sweep = state.sweep
    cdef Link link
    cdef int i
    for i in range(0 if state.tile.resumes else sweep.terms.count):
        link = sweep.terms.each[i]
        clear(totals_of(state, state.tile.running, link.other, first), count, link.flag)
    for i in range(sweep.totals.count):
        link = sweep.totals.each[i]
        totals = totals_of(state, state.tile.totals, link.other, first)
        read(totals, state.slots[link.slot], count, state.script.size, link.flag)
    run_steps(state, &sweep.row_steps, count)


cdef inline void run_steps(State *state, Steps *steps, Py_ssize_t count) noexcept nogil:
    cdef void *arrays[MOST]
    cdef int i, j
    for i in range(steps.count):
        step = &steps.each[i]
        for j in range(step.count):
            arrays[j] = state.slots[step.slots[j]]
        step.loop(arrays, &step.constant if step.number < 0 else state.tile.numbers + step.number, count)


cdef inline void fill(char *target, char *item, Py_ssize_t count, int size) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t single = 0
    cdef uint64_t wide = 0
    if size == 1:
        memset(target, item[0], count)
    elif size == 4:
        memcpy(&single, item, 4)
        for i in range(count):
            memcpy(target + 4 * i, &single, 4)
    else:
        memcpy(&wide, item, 8)
        for i in range(count):
            memcpy(target + 8 * i, &wide, 8)


cdef inline char *address(State *state, Link link, Py_ssize_t line, Py_ssize_t column) noexcept nogil:
    cdef TileOperand operand = state.tile.operands[link.other]
    return operand.data + line * operand.line_stride + column * operand.column_stride


cdef void run_chunk(
    State *state, Py_ssize_t line, Py_ssize_t column, Py_ssize_t count, Py_ssize_t first_row
) noexcept nogil:
    cdef Sweep *sweep = state.sweep
    cdef int i, size = state.script.size
    cdef bint across = state.script.across
    cdef bint is_new_line = across or column == 0  # otherwise what repeats is in its buffer already
    cdef Link link
    cdef char *place
    for i in range(sweep.spreads.count):
        link = sweep.spreads.each[i]
        if across:
            state.slots[link.slot] = state.slots[link.other]
        elif is_new_line:
            place = state.slots[link.other] + (line - first_row) * size
            fill(state.slots[link.slot], place, 1 if link.flag else count, size)
    for i in range(sweep.loads.count):
        link = sweep.loads.each[i]
        place = address(state, link, line, column)
        if can_read(state, link):
            state.slots[link.slot] = place
        elif state.tile.operands[link.other].column_stride:
            memcpy(state.slots[link.slot], place, count * (1 if link.flag else size))
        elif is_new_line:
            fill(state.slots[link.slot], place, count, 1 if link.flag else size)
    for i in range(sweep.stores.count):
        link = sweep.stores.each[i]
        if is_aligned(state.tile.operands[link.other], size):
            state.slots[link.slot] = address(state, link, line, column)

    run_steps(state, &sweep.steps, count)

    for i in range(sweep.stores.count):
        link = sweep.stores.each[i]
        if not is_aligned(state.tile.operands[link.other], size):
            memcpy(address(state, link, line, column), state.slots[link.slot], count * size)
    for i in range(sweep.terms.count):
        link = sweep.terms.each[i]
        totals = totals_of(state, state.tile.running, link.other, column if across else line)
        state.script.take(totals, state.slots[link.slot], count, size, link.flag, across)
