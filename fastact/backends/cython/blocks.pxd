from fastact.backends.cpu.kernel cimport Tile

cdef void run(Tile *tile, void *context) noexcept nogil
