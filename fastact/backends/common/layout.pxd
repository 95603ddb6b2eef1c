cimport numpy as cnp

from fastact.backends.common.job cimport MAX_AXES, Item, Job
from fastact.backends.common.numpy_api cimport NPY_USERDEF


cdef struct Shape:
    int ndim
    cnp.npy_intp lengths[MAX_AXES]


cdef bint broadcast(Shape *shape, cnp.ndarray array) noexcept
cdef void start_job(Job *job, Shape *shape) noexcept
cdef void add_operand(Job *job, cnp.ndarray array, Item wanted, bint lacks_rows) noexcept
cdef bint result_strides(Job *job, Item item, cnp.npy_intp *strides) noexcept


cdef inline Item item_of(cnp.ndarray array) noexcept:
    # Another library's type may call itself a float, but it is not one of NumPy's.
    cdef char kind = b"V" if array.descr.type_num >= NPY_USERDEF else array.descr.kind
    return Item(kind, cnp.PyArray_ITEMSIZE(array), cnp.PyArray_ISBYTESWAPPED(array))
