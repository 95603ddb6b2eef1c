"""Check integer labels, and give them the type that kernels compare them in."""

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint64_t

from fastact.backends.common.binder cimport result_item
from fastact.backends.common.job cimport MAX_AXES
from fastact.backends.common.layout cimport item_of

from numbers import Integral

from fastact.backends.common.ramp import Ramp

cnp.import_array()

cdef enum:
    MOST_CLASSES = 0x7FFFFFFF  # a kernel in float32 counts in 32 bits
    IGNORED = -1


def read_ignore_index(given):
    if given is None:
        return None
    if type(given) is not int and (isinstance(given, bool) or not isinstance(given, Integral)):
        raise TypeError(f"ignore_index is of type {type(given).__name__}, but must be an int")
    return Ramp(int(given))


cdef object if_matchable(ignored, dtype):
    """None, unless a label of this type could be the ignored one. Then their 64 bits decide."""
    if ignored is None:
        return None
    cdef bint is_unsigned = dtype.kind == "u" if hasattr(dtype, "kind") else "uint" in str(dtype)
    lowest = 0 if is_unsigned else -(2**63)
    return ignored if lowest <= ignored.start < lowest + 2**64 else None


cdef int check_labels(dtype, classes) except -1:
    if not (dtype.kind in "iu" if hasattr(dtype, "kind") else "int" in str(dtype)):  # PyTorch's has none
        raise TypeError(
            f"target has dtype {dtype}, but must hold integer labels, "
            "or probabilities in the logits' shape"
        )
    if classes.start > MOST_CLASSES:
        raise ValueError(f"a row has {classes.start} classes, but labels allow {MOST_CLASSES}")
    return 0


cdef tuple with_checked_labels(tuple inputs):
    """The inputs of a form with labels, as NumPy arrays."""
    cdef cnp.ndarray logits, target
    logits, target, weight, position, classes, ignored = inputs
    if cnp.PyArray_SIZE(target):  # NumPy makes floats of an empty list
        check_labels(target.dtype, classes)
    ignored = if_matchable(ignored, target.descr)
    cdef int kind = cnp.NPY_INT64 if result_item(item_of(logits)).size == 8 else cnp.NPY_INT32
    return (
        logits,
        checked(target, classes.start, ignored, kind),
        weight,
        counted(0, position.shape, kind),
        counted(classes.start, (), kind),
        None if ignored is None else counted(IGNORED, (), kind),
    )


cdef cnp.ndarray checked(cnp.ndarray target, uint64_t classes, ignored, int kind):
    """A copy of the labels, with IGNORED for the ignored ones."""
    cdef int flags = cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST
    cdef cnp.ndarray wide = cnp.PyArray_FROM_OTF(target, cnp.NPY_INT64, flags)
    cdef cnp.ndarray labels = cnp.PyArray_EMPTY(target.ndim, target.shape, kind, False)
    cdef uint64_t *given = <uint64_t *>cnp.PyArray_DATA(wide)  # so a negative label is a large one
    cdef bint ignores = ignored is not None
    cdef uint64_t ignored_bits = ignored.start % 2**64 if ignores else 0
    cdef Py_ssize_t index
    for index in range(cnp.PyArray_SIZE(wide)):
        if ignores and given[index] == ignored_bits:
            put(labels, index, IGNORED, kind)
        elif given[index] < classes:
            put(labels, index, given[index], kind)
        else:
            raise IndexError(
                f"target holds the label {target.flat[index]}, "
                f"but must hold labels from 0 to {<int64_t>classes - 1}"
            )
    return labels


cdef cnp.ndarray counted(int64_t start, tuple shape, int kind):
    """start, start + 1 and so on."""
    cdef cnp.npy_intp lengths[MAX_AXES]
    cdef Py_ssize_t index
    for index in range(len(shape)):
        lengths[index] = shape[index]
    cdef cnp.ndarray array = cnp.PyArray_EMPTY(len(shape), lengths, kind, False)
    for index in range(cnp.PyArray_SIZE(array)):
        put(array, index, start + index, kind)
    return array


cdef inline void put(cnp.ndarray array, Py_ssize_t index, int64_t value, int kind) noexcept:
    if kind == cnp.NPY_INT32:
        (<int32_t *>cnp.PyArray_DATA(array))[index] = <int32_t>value
    else:
        (<int64_t *>cnp.PyArray_DATA(array))[index] = value
