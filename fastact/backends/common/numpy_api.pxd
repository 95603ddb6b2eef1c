# What NumPy's own declarations leave out.

cimport numpy as cnp
from cpython.ref cimport PyObject, PyTypeObject

cdef extern from "numpy/arrayobject.h":
    enum: NPY_USERDEF
    PyTypeObject PyArray_Type
    object PyArray_NewFromDescr(
        PyTypeObject *, cnp.dtype, int, cnp.npy_intp *, cnp.npy_intp *, void *, int, PyObject *
    )
