from fastact.backends.cpu.kernel cimport TileOperand


cdef struct Item:
    char kind  # NumPy's: b, i, u or f
    int size
    bint swapped


cdef struct Block:
    TileOperand at
    Py_ssize_t lines
    Py_ssize_t columns


cdef void gather(Block source, Item item, char *buffer, Item wanted) noexcept nogil
cdef void scatter(Block target, Item item, char *buffer) noexcept nogil
