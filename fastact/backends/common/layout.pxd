cimport numpy as cnp

from fastact.backends.common.job cimport MAX_AXES, Item, Job


cdef struct Shape:
    int ndim
    cnp.npy_intp lengths[MAX_AXES]


cdef bint broadcast(Shape *shape, cnp.ndarray array) noexcept
cdef void start_job(Job *job, Shape *shape) noexcept
cdef void add_operand(Job *job, cnp.ndarray array, Item wanted) noexcept
cdef bint result_strides(Job *job, Item item, cnp.npy_intp *strides) noexcept


cdef inline Item item_of(cnp.ndarray array) noexcept:
    return Item(array.descr.kind, cnp.PyArray_ITEMSIZE(array), cnp.PyArray_ISBYTESWAPPED(array))
