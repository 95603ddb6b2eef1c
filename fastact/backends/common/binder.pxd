cimport numpy as cnp

from fastact.backends.common.job cimport Item, Job
from fastact.backends.common.layout cimport Shape


cdef class Binder:
    cdef readonly object form
    cdef tuple names, out_names
    cdef unsigned optional, masks  # a bit for each input
    cdef int outputs, summed_to
    cdef bint has_axis, takes_halves

    cdef tuple bind(self, Job *job, tuple inputs, tuple outs, axis)
    cdef double read_number(self, int index, double given, Item item) except? -1
    cdef cnp.ndarray new_array(self, Shape *shape, cnp.npy_intp *strides, Item item)


cdef inline Item result_item(Item first) noexcept:
    return Item(first.kind, first.size, False) if first.kind in b"fV" else Item(b"f", 8, False)
