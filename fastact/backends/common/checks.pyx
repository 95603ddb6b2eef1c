"""Refuse arrays that a call cannot use."""

from libc.string cimport memcmp

from fastact.backends.common.layout cimport item_of
from fastact.backends.common.overlap cimport overlaps_itself

import numpy as np

cnp.import_array()

# Stands in for another library's bfloat16, where ml_dtypes may not be installed.
BFLOAT16 = np.dtype([("bfloat16", "u2")])


cdef int check_input(cnp.ndarray array, str name, bint is_mask) except -1:
    cdef Item item = item_of(array)
    if is_mask and item.kind != b"b":
        raise TypeError(f"{name} has dtype {array.dtype}, but must be boolean")
    if not (item.kind in b"biu" or item.kind == b"f" and item.size <= 8 or is_bfloat16(array)):
        raise TypeError(
            f"{name} has dtype {array.dtype}, but must be float16, bfloat16, float32, float64, "
            "integer or boolean"
        )
    return 0


cdef bint is_bfloat16(cnp.ndarray array) except -1:
    dtype = <object>array.descr
    return dtype.type.__name__ == "bfloat16" or dtype == BFLOAT16


cdef int check_out(cnp.ndarray out, str name, Shape *shape, Item item) except -1:
    cdef Item given = item_of(out)
    if given.kind != item.kind or given.size != item.size or item.kind == b"V" and not is_bfloat16(out):
        needed = "bfloat16" if item.kind == b"V" else f"float{8 * item.size}"
        raise TypeError(f"{name} has dtype {out.dtype}, but the result is {needed}")
    if out.ndim != shape.ndim or (
        out.ndim and memcmp(out.shape, shape.lengths, out.ndim * sizeof(cnp.npy_intp))
    ):
        raise ValueError(
            f"{name} has shape {(<object>out).shape}, but the result has {lengths(shape)}"
        )
    if not cnp.PyArray_ISWRITEABLE(out):
        raise ValueError(f"{name} is read-only, but must be writeable")
    if overlaps_itself(out):
        raise ValueError(
            f"{name} overlaps itself (strides {(<object>out).strides}), "
            "but each element needs its own memory"
        )
    return 0


cdef int check_per_row(cnp.ndarray array, str name, Shape *rows) except -1:
    cdef int axis, missing = rows.ndim - array.ndim
    for axis in range(array.ndim):
        if missing < 0 or array.shape[axis] != 1 and array.shape[axis] != rows.lengths[missing + axis]:
            raise ValueError(
                f"{name} has shape {(<object>array).shape}, "
                f"but must broadcast to {lengths(rows)}, which is one for each row"
            )
    return 0


cdef tuple lengths(Shape *shape):
    return tuple([shape.lengths[axis] for axis in range(shape.ndim)])
