from fastact.backends.common.job cimport Job
from fastact.backends.cpu.course cimport Course
from fastact.backends.cpu.kernel cimport Kernel

cdef enum:
    TILE_BYTES = 16384  # for each operand, so that a few of them stay in the L1 cache
    GRAIN = 1 << 15  # elements that a thread takes at a time
    STEP = 64  # elements that fill whole registers on every target
    TINY_ELEMENTS = 32  # in a tile, up to which setting it up costs more than striding to a longer axis


cdef struct Plan:
    Course between  # from row to row; for an element-wise job, everything but the columns
    Course within  # along one row
    # Threads can share a row, a segment at a time. The shape alone fixes these, and so the sums.
    Py_ssize_t segments
    Py_ssize_t segment_pieces
    bint across  # whether a tile's columns are different rows, and not one row's elements
    bint may_braid  # whether rows are long, and interleaved with no gaps
    int strands  # for each row: 1, or more as in braids.pxd. Tiles are then flat.
    bint flat  # whether a tile's lines run on in one line
    unsigned staged  # a bit for each operand that goes through a buffer


cdef void cut_into_tiles(Job *job, Plan *plan, Kernel *kernel) noexcept nogil
cdef void cut_into_segments(Plan *plan) noexcept nogil
cdef void cut_for_threads(Job *job, Plan *plan, int threads) noexcept nogil
