"""Copy blocks between arrays of any layout and type, and dense buffers that kernels can use."""

from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
)
from libc.string cimport memcpy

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
    float
    double


cdef inline void move(void *to, const void *source, size_t size, bint swapped) noexcept nogil:
    """One item, at any alignment."""
    cdef size_t byte
    if swapped:
        for byte in range(size):
            (<char *>to)[byte] = (<const char *>source)[size - 1 - byte]
    else:
        memcpy(to, source, size)


cdef inline void read_run(
    working *to, Py_ssize_t step, stored *source, Py_ssize_t stride, Py_ssize_t count, bint swapped
) noexcept nogil:
    cdef stored value = 0
    cdef Py_ssize_t i
    for i in range(count):
        move(&value, <char *>source + i * stride, sizeof(stored), swapped)
        if stored is boolean:
            to[i * step] = value != 0
        else:
            to[i * step] = <working>value


cdef void read(Block block, stored *data, bint swapped, working *to) noexcept nogil:
    cdef Py_ssize_t i, size = sizeof(stored), stride = block.at.column_stride
    cdef stored *source
    if block.columns < min(block.lines, 8):
        for i in range(block.columns):
            source = <stored *>(<char *>data + i * stride)
            read_run(to + i, block.columns, source, block.at.line_stride, block.lines, swapped)
        return
    for i in range(block.lines):
        source = <stored *>(<char *>data + i * block.at.line_stride)
        # The C compiler vectorises the cases whose stride it knows.
        if stride == size and not swapped:
            read_run(to, 1, source, size, block.columns, False)
        elif stride == -size and not swapped:
            read_run(to, 1, source, -size, block.columns, False)
        else:
            read_run(to, 1, source, stride, block.columns, swapped)
        to += block.columns


cdef void convert(Block block, Item item, real *to) noexcept nogil:
    cdef char *data = block.at.data
    if item.kind == b"b":
        read(block, <boolean *>data, False, to)
    elif item.kind == b"f" and item.size == 4:
        read(block, <float *>data, item.swapped, to)
    elif item.kind == b"f":
        read(block, <double *>data, item.swapped, to)
    elif item.kind == b"i" and item.size == 1:
        read(block, <int8_t *>data, False, to)
    elif item.kind == b"i" and item.size == 2:
        read(block, <int16_t *>data, item.swapped, to)
    elif item.kind == b"i" and item.size == 4:
        read(block, <int32_t *>data, item.swapped, to)
    elif item.kind == b"i":
        read(block, <int64_t *>data, item.swapped, to)
    elif item.size == 1:
        read(block, <uint8_t *>data, False, to)
    elif item.size == 2:
        read(block, <uint16_t *>data, item.swapped, to)
    elif item.size == 4:
        read(block, <uint32_t *>data, item.swapped, to)
    else:
        read(block, <uint64_t *>data, item.swapped, to)


cdef void gather(Block source, Item item, char *buffer, Item wanted) noexcept nogil:
    cdef Py_ssize_t filled, total = source.lines * source.columns * wanted.size
    if source.at.line_stride == 0:
        source.lines = min(source.lines, 1)
    if wanted.kind == b"b":
        read(source, <boolean *>source.at.data, False, <boolean *>buffer)
    elif wanted.size == 4:
        convert(source, item, <float *>buffer)
    else:
        convert(source, item, <double *>buffer)
    filled = source.lines * source.columns * wanted.size
    while filled < total:  # lines that are all the same
        memcpy(buffer + filled, buffer, min(filled, total - filled))
        filled *= 2


cdef inline void write_run(
    char *to, Py_ssize_t stride, real *source, Py_ssize_t step, Py_ssize_t count, bint swapped
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        move(to + i * stride, source + i * step, sizeof(real), swapped)


cdef void write(Block block, bint swapped, real *source) noexcept nogil:
    cdef Py_ssize_t i, line_stride = block.at.line_stride, stride = block.at.column_stride
    cdef char *to = block.at.data
    if block.columns < min(block.lines, 8):
        for i in range(block.columns):
            write_run(to + i * stride, line_stride, source + i, block.columns, block.lines, swapped)
    else:
        for i in range(block.lines):
            write_run(
                to + i * line_stride, stride, source + i * block.columns, 1, block.columns, swapped
            )


cdef void scatter(Block target, Item item, char *buffer) noexcept nogil:
    if item.size == 4:
        write(target, item.swapped, <float *>buffer)
    else:
        write(target, item.swapped, <double *>buffer)
