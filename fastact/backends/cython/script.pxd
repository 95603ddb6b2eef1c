# A program, as the built loops that run it and the slots that their arrays are in.

from fastact.backends.cython.lines cimport Convert, Lines
from fastact.backends.cython.totals cimport Take

cdef enum:
    BUFFER_BYTES = 1 << 16  # on the stack, of which a thread may have little
    MOST_BLOCK_BYTES = 4096
    MOST_SLOTS = 1024
    MOST = 32  # of anything else

ctypedef void (*Loop)(
    Lines *arrays, double *numbers, Py_ssize_t lines, Py_ssize_t count
) noexcept nogil


# A loop, and the slots of its arrays. A slot points at one block, in an operand or in a buffer.
cdef struct Step:
    Loop loop
    int number  # the first that it reads, or -1 for `constant`
    double constant
    int scaled_by  # a number, if the loop only multiplies its first slot by it, or -1
    int count
    int slots[MOST]


cdef struct Steps:
    int count
    Step *each


cdef enum Kind:
    PLAIN
    REMAINDER  # of a sum, rather than the sum
    SINGLE  # a row's value that a line needs only once
    MASK
    MAXIMUM


cdef struct Link:
    int slot
    int other
    Kind kind
    char half  # of an operand: 0, or its kind as `Item` has it


cdef struct Links:
    int count
    Link each[MOST]


cdef struct Sweep:
    Links totals  # from a reduction
    Steps row_steps
    Links spreads  # from a slot with a value for each row
    Links loads  # from an operand
    Steps steps
    Links stores  # to an operand
    Links terms  # to a reduction


cdef struct Script:
    int size  # of an item
    int slots
    int block_bytes
    bint across
    Take take
    Convert widen
    Convert narrow
    Sweep *sweeps
