from fastact.backends.common.job cimport Item
from fastact.backends.cpu.kernel cimport TileOperand


cdef struct Block:
    TileOperand at
    Py_ssize_t lines
    Py_ssize_t columns


cdef void gather(Block source, Item item, char *buffer, Item wanted) noexcept nogil
cdef void scatter(Block target, Item item, char *buffer, Item wanted) noexcept nogil
