# A few long rows that are interleaved in memory, as the columns of a tall array are.
#
# Alone they would leave lanes empty. So each is taken as several strands, which a kernel takes for
# rows of their own, and whose totals are joined after each pass.

from libc.string cimport memcpy

from fastact.backends.cpu.kernel cimport Kernel, Tile


cdef inline void run_strands(Kernel *kernel, Tile *tile, int operands, Py_ssize_t strands) noexcept nogil:
    """For a tile of one line. Even with no whole turn of the strands, all get their totals."""
    cdef Py_ssize_t length = tile.columns
    cdef int index
    for index in range(operands):
        tile.operands[index].line_stride = strands * tile.operands[index].column_stride
    tile.lines, tile.columns = length // strands, strands
    kernel.run(tile, kernel.context)
    if length % strands:
        for index in range(operands):
            tile.operands[index].data += tile.lines * tile.operands[index].line_stride
        tile.lines, tile.columns, tile.resumes = 1, length % strands, True
        kernel.run(tile, kernel.context)


cdef inline void join_strands(
    Kernel *kernel, Tile tile, char *spare, Py_ssize_t rows, Py_ssize_t strands
) noexcept nogil:
    """Give each strand its row's totals. There must be a power of 2 for each row."""
    tile.running, tile.merging, tile.lines = tile.totals, spare, strands
    while tile.lines > rows:
        tile.lines //= 2
        copy_totals(kernel, &tile, spare, 0, tile.lines)
        kernel.run(&tile, kernel.context)
    while tile.lines < strands:
        copy_totals(kernel, &tile, tile.totals, tile.lines, 0)
        tile.lines *= 2


cdef inline void copy_totals(
    Kernel *kernel, Tile *tile, char *target, Py_ssize_t to_row, Py_ssize_t from_row
) noexcept nogil:
    """Of as many rows as the tile has lines."""
    cdef Py_ssize_t run, size, start
    for run in range(2 * kernel.reductions):
        size = 4 if kernel.narrow_totals & 1 << (run // 2) else 8
        start = run * tile.totals_stride
        memcpy(target + start + to_row * size, tile.totals + start + from_row * size, tile.lines * size)
