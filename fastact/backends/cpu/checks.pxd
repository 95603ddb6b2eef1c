cimport numpy as cnp

from fastact.backends.cpu.layout cimport Shape
from fastact.backends.cpu.staging cimport Item

cdef int check_input(cnp.ndarray array, bint is_mask, str name) except -1
cdef int check_out(cnp.ndarray out, Shape *shape, Item item) except -1
