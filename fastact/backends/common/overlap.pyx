"""Whether arrays share memory."""

from libc.stdlib cimport llabs

import numpy as np

cnp.import_array()


cdef (char *, char *) bounds(cnp.ndarray array) noexcept:
    cdef char *low = cnp.PyArray_BYTES(array)
    cdef char *high = low + cnp.PyArray_ITEMSIZE(array)
    cdef int axis
    for axis in range(array.ndim):
        if array.shape[axis] == 0:
            return NULL, NULL
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low += min(reach, 0)
        high += max(reach, 0)
    return low, high


cdef bint overlap(cnp.ndarray a, cnp.ndarray b) except -1:
    """Exact, so that the two halves of one packed array count as apart."""
    a_low, a_high = bounds(a)
    b_low, b_high = bounds(b)
    return a_low < b_high and b_low < a_high and np.shares_memory(a, b)


cdef inline Py_ssize_t step(cnp.ndarray array, int back) noexcept:
    """The stride of an axis, counted from the end, once the array is broadcast."""
    cdef int axis = array.ndim - back
    return array.strides[axis] if axis >= 0 and array.shape[axis] != 1 else 0


cdef bint same_elements(cnp.ndarray source, cnp.ndarray out) noexcept:
    """Whether each element of `out` is computed from the element of `source` in its own place."""
    cdef int back
    if cnp.PyArray_DATA(source) != cnp.PyArray_DATA(out):
        return False
    for back in range(1, max(source.ndim, out.ndim) + 1):
        if step(source, back) != step(out, back):
            return False
    return cnp.PyArray_ITEMSIZE(source) == cnp.PyArray_ITEMSIZE(out)


cdef bint nested(cnp.ndarray array) noexcept:
    """Whether each axis steps over all that the finer ones span, as in any slice or transpose."""
    cdef int axis, finer
    cdef Py_ssize_t span
    for axis in range(array.ndim):
        span = cnp.PyArray_ITEMSIZE(array)
        for finer in range(array.ndim):
            if finer != axis and llabs(array.strides[finer]) <= llabs(array.strides[axis]):
                span += (array.shape[finer] - 1) * llabs(array.strides[finer])
        if array.shape[axis] > 1 and llabs(array.strides[axis]) < span:
            return False
    return True


cdef bint overlaps_itself(cnp.ndarray array) except -1:
    if nested(array) or array.size == 0:
        return False
    for _ in range(array.ndim):
        if overlap(array[:1], array[1:]):
            return True
        array = array[0, ...]
    return False


cdef int check_apart(tuple outs) except -1:
    cdef int index, earlier
    for index in range(len(outs)):
        for earlier in range(index):
            a, b = <cnp.ndarray>outs[earlier], <cnp.ndarray>outs[index]
            if a is not None and b is not None and overlap(a, b):
                raise ValueError(f"out[{earlier}] and out[{index}] overlap, but must be apart")
    return 0
