"""Look up a function of one array of a half type, which has only 65,536 inputs.

The function's own kernel fills the table, so a result is the same whether it is looked up or not.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint16_t
from libc.string cimport memcpy

from fastact.backends.cpu.kernel cimport Pass, Tile, TileOperand

cdef extern from "Python.h":
    enum: PY_BIG_ENDIAN

cdef enum:
    LOW = 2 * PY_BIG_ENDIAN  # where the halves of a word are
    HIGH = 2 - LOW
    ENTRIES = 1 << 16
    PAYBACK = 16 * ENTRIES  # elements, beside which a table that is then not used costs little
    COST = 96  # as `Kernel` counts it
    WORDS = 4  # of two inputs each. C compilers take these 16 bytes in one register.


@cython.final
cdef class Table:
    def __init__(self, bytes numbers, int outputs):
        self.numbers = numbers
        self.kernel.run = look_up_two if outputs == 2 else look_up_one
        self.kernel.halves, self.kernel.cost = (2 << outputs) - 1, COST
        self.kernel.pass_count, self.kernel.passes[0] = 1, Pass(1, self.kernel.halves - 1, False, False)

    def __dealloc__(self):
        PyMem_Free(self.entries)

    cdef bint falls_due(self, Py_ssize_t size) noexcept:
        """Count a call. Only one is told to fill the table, though it lets go of the GIL to do so."""
        self.computed += size
        return self.computed >= PAYBACK and not self.entries

    cdef int prepare_filling(self, Job *job) except -1:
        """Turn a job of this table's types into one that overwrites each input with its entry."""
        cdef int index
        self.kernel.context = self.entries = <uint32_t *>PyMem_Malloc(ENTRIES * sizeof(uint32_t))
        if not self.entries:
            raise MemoryError
        for index in range(ENTRIES):
            self.entries[index] = index
        job.ndim, job.axes[0].length = 1, ENTRIES
        for index in range(job.operand_count):
            job.operands[index].data = <char *>self.entries + (HIGH if index == 2 else LOW)
            job.operands[index].item.swapped = False
            job.axes[0].strides[index] = sizeof(uint32_t)
        return 0


cdef void look_up_one(Tile *tile, void *entries) noexcept nogil:
    look_up(tile, <uint32_t *>entries, False)


cdef void look_up_two(Tile *tile, void *entries) noexcept nogil:
    look_up(tile, <uint32_t *>entries, True)


cdef inline void look_up(Tile *tile, uint32_t *entries, bint has_two) noexcept nogil:
    cdef Py_ssize_t line, at, size = 2 * tile.columns
    cdef bint repeats = tile.operands[0].column_stride == 0
    cdef Py_ssize_t whole = 0 if repeats else size - size % 16
    for line in range(tile.lines):
        x, first = start_of(tile.operands[0], line), start_of(tile.operands[1], line)
        second = start_of(tile.operands[1 + has_two], line)
        for at in range(0, whole, 16):
            look_up_words(entries, x + at, first + at, second + at, has_two)
        for at in range(whole, size, 2):
            look_up_item(entries, x if repeats else x + at, first + at, second + at, has_two)


cdef inline char *start_of(TileOperand operand, Py_ssize_t line) noexcept nogil:
    return operand.data + line * operand.line_stride


cdef inline void look_up_words(
    uint32_t *entries, char *x, char *first, char *second, bint has_two
) noexcept nogil:
    """Item by item takes four times as long, and Zen 3's gather instruction a third longer."""
    cdef float found[2][WORDS]  # or GCC takes them through its integer registers, for 25% more
    cdef uint32_t pairs[2][WORDS]
    cdef uint32_t words[WORDS]
    cdef int i
    for i in range(WORDS):
        memcpy(&words[i], x + 4 * i, 4)
        found[0][i] = (<float *>entries)[words[i] & 0xFFFF]
        found[1][i] = (<float *>entries)[words[i] >> 16]
    memcpy(pairs, found, sizeof(found))
    for i in range(WORDS):
        words[i] = <uint16_t>pairs[0][i] | pairs[1][i] << 16
    memcpy(first, words, sizeof(words))
    if has_two:
        for i in range(WORDS):
            words[i] = pairs[0][i] >> 16 | pairs[1][i] >> 16 << 16
        memcpy(second, words, sizeof(words))


cdef inline void look_up_item(
    uint32_t *entries, char *x, char *first, char *second, bint has_two
) noexcept nogil:
    cdef char *entry = <char *>&entries[item_at(x)]
    memcpy(first, entry + LOW, 2)
    if has_two:
        memcpy(second, entry + HIGH, 2)


cdef inline uint16_t item_at(char *address) noexcept nogil:
    cdef uint16_t item = 0
    memcpy(&item, address, 2)
    return item
