cimport numpy as cnp

from fastact.backends.common.job cimport Item, Job
from fastact.backends.common.layout cimport Shape


cdef class Binder:
    cdef readonly object form
    cdef tuple names, out_names
    cdef unsigned optional, masks, indices, per_row, reread  # a bit for each input
    cdef int outputs, summed_to, row_output
    cdef bint has_axis, keepdims

    cdef tuple bind(self, Job *job, tuple inputs, tuple outs, axis)
    cdef bint endangered(self, int index, source, tuple outs) except -1
    cdef double read_number(self, int index, double given, int size) except? -1
    cdef cnp.ndarray new_array(self, Shape *shape, cnp.npy_intp *strides, cnp.dtype dtype)


cdef inline Item result_item(Item first) noexcept:
    return Item(first.kind, first.size, False) if first.kind in b"fV" else Item(b"f", 8, False)
