# Calls that are too large for the caches. Their last result is written around them, because an
# ordinary store first reads its cache line. Two such streams can take four times as long on Zen 3.
# These stores need no fence: a thread takes a lock before another reads what it wrote.

from fastact.backends.common.job cimport Job
from fastact.backends.cpu.kernel cimport Kernel, Tile
from fastact.backends.cpu.plan cimport Plan

cdef enum:
    UNCACHED_BYTES = 24 << 20  # under this, whatever reads the result next would lose more
    CACHE_LINE = 64
    SHORTEST_LINE = 1024  # bytes


cdef inline bint may_go_uncached(Job *job, Plan *plan, Kernel *kernel) noexcept nogil:
    """Not if a load or a stage brings the result into the cache anyway."""
    cdef int index, last = job.operand_count - 1
    for index in range(job.inputs):
        if job.operands[index].data == job.operands[last].data:
            return False
    return kernel.writes_uncached and not plan.staged >> last


cdef inline void run_uncached(Job *job, Kernel *kernel, Tile *tile) noexcept nogil:
    """The columns before the first whole cache line are written as usual."""
    cdef Tile part = tile[0]
    cdef int index
    out = tile.operands[job.operand_count - 1]
    cdef Py_ssize_t head = (-<size_t>out.data) % CACHE_LINE
    cdef bint lines_are_whole = tile.lines == 1 or head == 0 == out.line_stride % CACHE_LINE
    if lines_are_whole and tile.columns * out.column_stride >= SHORTEST_LINE and not head % out.column_stride:
        part.columns = head // out.column_stride
        if head:
            kernel.run(&part, kernel.context)
        for index in range(job.operand_count):
            part.operands[index].data += part.columns * part.operands[index].column_stride
        part.columns, part.uncached = tile.columns - part.columns, True
    kernel.run(&part, kernel.context)
