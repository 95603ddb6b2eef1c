"""The kernel: it runs a script's loops one after another, on blocks that stay in the L1 cache."""

from fastact.backends.cpu.kernel cimport TileOperand
from fastact.backends.cython.lines cimport Block, Lines, copy, spread
from fastact.backends.cython.script cimport BUFFER_BYTES, MOST, MOST_SLOTS, Kind, Link, Script, Steps, Sweep
from fastact.backends.cython.totals cimport LINES_ACROSS, Totals, clear, read_doubles, read_singles


cdef struct State:
    Tile *tile
    Script *script
    Sweep *sweep
    Lines slots[MOST_SLOTS]
    Py_ssize_t width  # of a block, at most
    Py_ssize_t first_row  # of those whose own values are in their buffers


cdef void run(Tile *tile, void *context) noexcept nogil:
    cdef char memory[BUFFER_BYTES + 64]
    cdef State state
    cdef Script *script = <Script *>context
    state.tile, state.script, state.sweep = tile, script, &script.sweeps[tile.sweep]
    if tile.merging:
        merge(&state)
        return
    cdef char *buffers = <char *>memory + (-<size_t>memory) % 64
    cdef Py_ssize_t room = script.block_bytes // script.size, height = tile.lines
    state.width = tile.columns
    if not is_direct(&state):
        state.width = max(min(tile.columns, room // LINES_ACROSS if script.across else room), 1)
        height = room // state.width
        height -= height % LINES_ACROSS if script.across else 0
    cdef int slot
    for slot in range(script.slots):
        state.slots[slot] = Lines(buffers + slot * script.block_bytes, state.width * script.size)

    cdef Py_ssize_t count, rows = tile.columns if script.across else tile.lines
    cdef Py_ssize_t at_once = state.width if script.across else room
    state.first_row = 0
    while state.first_row < rows:
        count = min(rows - state.first_row, at_once)
        start_rows(&state, count)
        if script.across:
            run_blocks(&state, Block(0, state.first_row, tile.lines, count), height)
        else:
            run_blocks(&state, Block(state.first_row, 0, count, tile.columns), height)
        state.first_row += count


cdef inline void run_blocks(State *state, Block whole, Py_ssize_t height) noexcept nogil:
    cdef Block block = whole
    while block.line < whole.line + whole.lines:
        block.lines, block.column = min(whole.line + whole.lines - block.line, height), whole.column
        while block.column < whole.column + whole.count:
            block.count = min(whole.column + whole.count - block.column, state.width)
            run_block(state, block)
            block.column += block.count
        block.line += block.lines


cdef inline bint is_usable(State *state, Link link) noexcept nogil:
    """Whether the operand has the loops' type and alignment."""
    cdef TileOperand operand = state.tile.operands[link.other]
    return not link.half and (<size_t>operand.data | operand.line_stride) & (state.script.size - 1) == 0


cdef inline bint can_read(State *state, Link link) noexcept nogil:
    """Whether a loop can read this operand where it is. It assumes that no result is there too."""
    cdef TileOperand operand = state.tile.operands[link.other]
    cdef int i
    for i in range(state.sweep.stores.count):
        if state.tile.operands[state.sweep.stores.each[i].other].data == operand.data:
            return False
    return operand.column_stride and (link.kind == Kind.MASK or is_usable(state, link))


cdef inline bint is_direct(State *state) noexcept nogil:
    """Whether the pass needs no buffer, and so no blocks."""
    cdef Sweep *sweep = state.sweep
    cdef int i
    for i in range(sweep.loads.count):
        if not can_read(state, sweep.loads.each[i]):
            return False
    for i in range(sweep.stores.count):
        if not is_usable(state, sweep.stores.each[i]):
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
        terms = Lines(<char *>later.high, 0)
        state.script.take(running, terms, 1, tile.lines, sizeof(double), link.kind == Kind.MAXIMUM, True)
        for row in range(tile.lines):
            running.low[row] += later.low[row]


cdef inline void start_rows(State *state, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t first = state.first_row
    cdef Sweep *sweep = state.sweep
    cdef Link link
    cdef int i
    for i in range(0 if state.tile.resumes else sweep.terms.count):
        link = sweep.terms.each[i]
        clear(totals_of(state, state.tile.running, link.other, first), count, link.kind == Kind.MAXIMUM)
    for i in range(sweep.totals.count):
        link = sweep.totals.each[i]
        totals = totals_of(state, state.tile.totals, link.other, first)
        if state.script.size == 4:
            read_singles(totals, <float *>state.slots[link.slot].data, count, link.kind == Kind.REMAINDER)
        else:
            read_doubles(totals, <double *>state.slots[link.slot].data, count, link.kind == Kind.REMAINDER)
    run_steps(state, &sweep.row_steps, 1, count)


cdef inline void run_steps(State *state, Steps *steps, Py_ssize_t lines, Py_ssize_t count) noexcept nogil:
    cdef Lines arrays[MOST]
    cdef double *numbers = state.tile.numbers
    cdef int i, j
    for i in range(steps.count):
        step = &steps.each[i]
        if step.scaled_by >= 0 and numbers[step.scaled_by] == 1:
            state.slots[step.slots[1]] = state.slots[step.slots[0]]
            continue
        for j in range(step.count):
            arrays[j] = state.slots[step.slots[j]]
        step.loop(arrays, &step.constant if step.number < 0 else numbers + step.number, lines, count)


cdef inline void load(State *state, Link link, Block block, bint is_new_line) noexcept nogil:
    cdef Lines source = in_operand(state, link, block), target = state.slots[link.slot]
    cdef int size = 1 if link.kind == Kind.MASK else state.script.size
    if can_read(state, link):
        state.slots[link.slot] = source
    elif state.tile.operands[link.other].column_stride:
        copy(target, source, block, size, state.script.widen, link.half)
    elif is_new_line:
        copy(target, source, Block(0, 0, block.lines, 1), size, state.script.widen, link.half)
        spread(target, target, block, size)


cdef inline Lines in_operand(State *state, Link link, Block block) noexcept nogil:
    cdef TileOperand operand = state.tile.operands[link.other]
    cdef Py_ssize_t offset = block.line * operand.line_stride + block.column * operand.column_stride
    return Lines(operand.data + offset, operand.line_stride)


cdef void run_block(State *state, Block block) noexcept nogil:
    cdef Sweep *sweep = state.sweep
    cdef int i, size = state.script.size
    cdef bint across = state.script.across
    cdef bint is_new_line = across or block.column == 0  # otherwise what repeats is in its buffer
    cdef Link link
    cdef Lines place
    for i in range(sweep.spreads.count):
        link = sweep.spreads.each[i]
        place = Lines(state.slots[link.other].data, 0)
        if not across:
            place = Lines(place.data + (block.line - state.first_row) * size, size)
        if across or link.kind == Kind.SINGLE:
            state.slots[link.slot] = place
        elif is_new_line:
            spread(state.slots[link.slot], place, block, size)
    for i in range(sweep.loads.count):
        load(state, sweep.loads.each[i], block, is_new_line)
    for i in range(sweep.stores.count):
        link = sweep.stores.each[i]
        if is_usable(state, link):
            state.slots[link.slot] = in_operand(state, link, block)

    run_steps(state, &sweep.steps, block.lines, block.count)

    for i in range(sweep.stores.count):
        link = sweep.stores.each[i]
        if not is_usable(state, link):
            place = in_operand(state, link, block)
            copy(place, state.slots[link.slot], block, size, state.script.narrow, link.half)
    for i in range(sweep.terms.count):
        link = sweep.terms.each[i]
        totals = totals_of(state, state.tile.running, link.other, block.column if across else block.line)
        place = state.slots[link.slot]
        state.script.take(totals, place, block.lines, block.count, size, link.kind == Kind.MAXIMUM, across)
