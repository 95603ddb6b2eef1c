# What the executor and a kernel agree on.

from fastact.backends.common.job cimport MAX_OPERANDS

cdef enum:
    MAX_PASSES = 8


cdef struct TileOperand:
    char *data
    Py_ssize_t line_stride  # in bytes
    Py_ssize_t column_stride  # the item size, or 0 for an input that repeats along each line


# A block of lines x columns. Its operands are in the kernel's own types, aligned or not.
cdef struct Tile:
    Py_ssize_t sweep  # which pass of the program to run
    Py_ssize_t lines
    Py_ssize_t columns
    Py_ssize_t resumes  # whether `running` already holds earlier pieces of this pass's reductions
    Py_ssize_t streams  # whether the call is too large for the fast caches
    Py_ssize_t uncached  # whether the last output may go around them. Its lines start cache lines.
    double *numbers
    char *totals  # two runs for each reduction, with room for 8 bytes a row, padded to whole registers
    char *running  # where this pass's reductions go: `totals`, or a place of the same shape
    char *merging  # NULL, or another such place. All that the kernel then does is add it to `running`.
    Py_ssize_t totals_stride
    char *upcoming[2]  # NULL, or what staging transposes next: the first input, and an output of rows
    TileOperand operands[MAX_OPERANDS]


cdef struct Pass:
    unsigned reads  # a bit for each operand
    unsigned writes
    bint reduces
    bint once_per_row


ctypedef void (*Routine)(Tile *, void *context) noexcept nogil

# Writes each column of one operand as a line of the next, or returns False and writes nothing.
ctypedef bint (*Transposer)(Tile *, void *context) noexcept nogil


cdef struct Kernel:
    Routine run
    void *context
    Transposer transposer  # or NULL
    int transposed_size  # of the items that it moves
    unsigned halves  # a bit for each operand that it takes as a half type
    int cost  # of an element: steps, times the bytes that they work on
    bint is_light  # as its `Program` says
    bint writes_uncached  # if a tile allows it, in a pass that does not reduce
    Py_ssize_t streams_from  # bytes in a call's arrays
    int reductions
    unsigned narrow_totals  # a bit for each reduction whose runs have only 4 bytes a row
    int pass_count
    Pass passes[MAX_PASSES]
