cimport numpy as cnp

from fastact.backends.common.layout cimport Shape
from fastact.backends.common.job cimport Item

cdef int check_input(cnp.ndarray array, str name, bint is_mask) except -1
cdef int check_out(cnp.ndarray out, str name, Shape *shape, Item item) except -1
cdef int check_per_row(cnp.ndarray array, str name, Shape *rows) except -1
