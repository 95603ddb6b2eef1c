cimport numpy as cnp

from fastact.backends.cpu.plan cimport Job, MAX_AXES
from fastact.backends.cpu.staging cimport Item


cdef struct Shape:
    int ndim
    cnp.npy_intp lengths[MAX_AXES]


cdef bint broadcast(Shape *shape, cnp.ndarray array) noexcept
cdef void start_job(Job *job, Shape *shape) noexcept
cdef void add_operand(Job *job, cnp.ndarray array, Item wanted) noexcept
cdef void add_input(Job *job, cnp.ndarray array, Item wanted) noexcept
cdef cnp.ndarray new_result(Job *job, Shape *shape, Item item)


cdef inline Item item_of(cnp.ndarray array) noexcept:
    return Item(array.descr.kind, cnp.PyArray_ITEMSIZE(array), cnp.PyArray_ISBYTESWAPPED(array))
