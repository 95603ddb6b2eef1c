"""Copy blocks between arrays of any layout and type, and dense buffers that kernels can use."""

from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
)
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from fastact.backends.cpu.halves cimport narrow, widen
from fastact.backends.cpu.plan cimport TILE_BYTES

ctypedef char boolean

ctypedef fused stored:
    boolean
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double

ctypedef fused real:
    float
    double

ctypedef fused working:
    boolean
    uint16_t
    float
    double


cdef struct Copy:
    TileOperand source
    TileOperand target
    Py_ssize_t lines
    Py_ssize_t columns
    bint swap_source
    bint swap_target


cdef inline void move(void *target, const void *source, size_t size, bint swap) noexcept nogil:
    """One item, at any alignment."""
    cdef size_t byte
    if swap:
        for byte in range(size):
            (<char *>target)[byte] = (<const char *>source)[size - 1 - byte]
    else:
        memcpy(target, source, size)


# From here on, the unused pointers `stored_as` and `working_as` only pick the types.

cdef inline working load(
    char *source, bint swap, stored *stored_as, working *working_as
) noexcept nogil:
    cdef stored value = 0
    move(&value, source, sizeof(stored), swap)
    if stored is boolean:
        return <working>((<uint8_t>value + 255) >> 8)  # value != 0, on which GCC would branch
    else:
        return <working>value


cdef inline void copy_lines(
    Copy c, Py_ssize_t source_step, Py_ssize_t target_step, stored *stored_as, working *working_as
) noexcept nogil:
    cdef Py_ssize_t line, column
    cdef working value
    for line in range(c.lines):
        source = c.source.data + line * c.source.line_stride
        target = c.target.data + line * c.target.line_stride
        for column in range(c.columns):
            value = load(source + column * source_step, c.swap_source, stored_as, working_as)
            move(target + column * target_step, &value, sizeof(working), c.swap_target)


cdef inline void collect_four(
    char *source, Py_ssize_t step, char *target, stored *stored_as, working *working_as
) noexcept nogil:
    """With one store, which is twice as fast as four."""
    cdef working four[4]
    four[0] = load(source, False, stored_as, working_as)
    four[1] = load(source + step, False, stored_as, working_as)
    four[2] = load(source + 2 * step, False, stored_as, working_as)
    four[3] = load(source + 3 * step, False, stored_as, working_as)
    memcpy(target, four, sizeof(four))


# In these two, the last four columns may overlap those before.

cdef inline void copy_transposing(Copy c, stored *stored_as, working *working_as) noexcept nogil:
    cdef Py_ssize_t line, first = 0, step = c.source.column_stride
    while first < c.columns:
        first = min(first, c.columns - 4)
        source = c.source.data + first * step
        target = c.target.data + first * sizeof(working)
        for line in range(c.lines):
            collect_four(source, step, target, stored_as, working_as)
            source += c.source.line_stride
            target += c.target.line_stride
        first += 4


cdef inline void copy_strided(Copy c, stored *stored_as, working *working_as) noexcept nogil:
    cdef Py_ssize_t line, first, last = c.columns - 4, step = c.source.column_stride
    cdef Py_ssize_t size = sizeof(working)
    for line in range(c.lines):
        source = c.source.data + line * c.source.line_stride
        target = c.target.data + line * c.target.line_stride
        for first in range(0, last, 4):
            collect_four(source + first * step, step, target + first * size, stored_as, working_as)
        collect_four(source + last * step, step, target + last * size, stored_as, working_as)


cdef inline bint runs_down(TileOperand operand) noexcept nogil:
    return llabs(operand.line_stride) < llabs(operand.column_stride)


cdef inline bint shuffled(Copy c, int width, working *working_as) noexcept nogil:
    """Transpose, if one side is dense and this narrow."""
    cdef Py_ssize_t i, k, size = sizeof(working)
    source, target = c.source.data, c.target.data
    if c.lines == width and c.source.column_stride == width * size:
        for i in range(c.columns):
            for k in range(width):
                memcpy(target + k * c.target.line_stride + i * size, source + (i * width + k) * size, size)
    elif c.columns == width and c.target.line_stride == width * size:
        for i in range(c.lines):
            for k in range(width):
                memcpy(target + (i * width + k) * size, source + k * c.source.column_stride + i * size, size)
    else:
        return False
    return True


cdef inline Copy transposed(Copy c) noexcept nogil:
    c.source = TileOperand(c.source.data, c.source.column_stride, c.source.line_stride)
    c.target = TileOperand(c.target.data, c.target.column_stride, c.target.line_stride)
    c.lines, c.columns = c.columns, c.lines
    return c


cdef void copy(Copy c, stored *stored_as, working *working_as) noexcept nogil:
    cdef Py_ssize_t source_size = sizeof(stored), target_size = sizeof(working)
    if c.lines > 1 and c.target.line_stride == target_size:
        c = transposed(c)
    if c.target.column_stride == target_size and not (c.swap_source or c.swap_target):
        # The C compiler vectorises the cases whose steps it knows.
        if c.columns >= 8 and c.source.column_stride == source_size:
            copy_lines(c, source_size, target_size, stored_as, working_as)
            return
        if c.columns >= 8 and c.source.column_stride == -source_size:
            copy_lines(c, -source_size, target_size, stored_as, working_as)
            return
        if c.columns >= 8 and c.source.column_stride == 0:
            copy_lines(c, 0, target_size, stored_as, working_as)
            return
        if stored is working:
            if c.source.line_stride == source_size and (
                shuffled(c, 2, working_as) or shuffled(c, 3, working_as) or shuffled(c, 4, working_as)
            ):
                return
        if min(c.lines, c.columns) >= 4 and runs_down(c.source):
            copy_transposing(c, stored_as, working_as)
            return
        if c.columns >= 8:
            copy_strided(c, stored_as, working_as)
            return
    if c.columns < min(c.lines, 8):
        c = transposed(c)
    copy_lines(c, c.source.column_stride, c.target.column_stride, stored_as, working_as)


cdef void convert(Copy c, Item item, real *working_as) noexcept nogil:
    if item.kind == b"b":
        copy(c, <boolean *>NULL, working_as)
    elif item.kind == b"f" and item.size == 4:
        copy(c, <float *>NULL, working_as)
    elif item.kind == b"f":
        copy(c, <double *>NULL, working_as)
    elif item.kind == b"i" and item.size == 1:
        copy(c, <int8_t *>NULL, working_as)
    elif item.kind == b"i" and item.size == 2:
        copy(c, <int16_t *>NULL, working_as)
    elif item.kind == b"i" and item.size == 4:
        copy(c, <int32_t *>NULL, working_as)
    elif item.kind == b"i":
        copy(c, <int64_t *>NULL, working_as)
    elif item.size == 1:
        copy(c, <uint8_t *>NULL, working_as)
    elif item.size == 2:
        copy(c, <uint16_t *>NULL, working_as)
    elif item.size == 4:
        copy(c, <uint32_t *>NULL, working_as)
    else:
        copy(c, <uint64_t *>NULL, working_as)


cdef void copy_as(Copy c, Item source, Item target) noexcept nogil:
    if target.kind == b"b":
        copy(c, <boolean *>NULL, <boolean *>NULL)
    elif target.size == 2:
        copy(c, <uint16_t *>NULL, <uint16_t *>NULL)
    elif target.kind == b"i":  # indices come in the right size, and move as they are
        copy_as(c, Item(b"f", target.size, False), Item(b"f", target.size, False))
    elif target.size == 4:
        convert(c, source, <float *>NULL)
    else:
        convert(c, source, <double *>NULL)


cdef inline TileOperand dense(Block block, void *buffer, int size) noexcept nogil:
    return TileOperand(<char *>buffer, block.columns * size, size)


cdef inline bint changes_width(Item item, Item wanted) noexcept nogil:
    """Whether it is a half type that the kernel does not take as it is."""
    return item.kind in b"fV" and item.size == 2 and wanted.size != 2


cdef void widen_as(Item wanted, char *target, char *halves, Py_ssize_t count, bint is_brain) noexcept nogil:
    cdef float singles[TILE_BYTES >> 3]
    cdef Py_ssize_t i
    widen(target if wanted.size == 4 else <char *>singles, halves, count, is_brain)
    for i in range(0 if wanted.size == 4 else count):
        (<double *>target)[i] = singles[i]


cdef void gather(Block block, Item item, char *buffer, Item wanted) noexcept nogil:
    cdef uint16_t halves[TILE_BYTES >> 2]
    cdef Py_ssize_t line_size = block.columns * wanted.size, total = block.lines * line_size
    cdef Py_ssize_t distinct = block.lines if block.at.line_stride else min(block.lines, 1)
    cdef Py_ssize_t filled = distinct * line_size
    cdef Copy c = Copy(
        block.at, dense(block, buffer, wanted.size), distinct, block.columns, item.swapped, False
    )
    if changes_width(item, wanted):
        c.target = dense(block, halves, 2)
        copy_as(c, item, item)
        widen_as(wanted, buffer, <char *>halves, distinct * block.columns, item.kind == b"V")
    else:
        copy_as(c, item, wanted)
    while filled < total:
        memcpy(buffer + filled, buffer, min(filled, total - filled))
        filled *= 2


cdef void scatter(Block block, Item item, char *buffer, Item wanted) noexcept nogil:
    cdef uint16_t halves[TILE_BYTES >> 2]
    if changes_width(item, wanted):
        narrow(<char *>halves, buffer, block.lines * block.columns, item.kind == b"V")
        buffer = <char *>halves
    source = dense(block, buffer, item.size)
    copy_as(Copy(source, block.at, block.lines, block.columns, False, item.swapped), item, item)
