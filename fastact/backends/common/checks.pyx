"""Refuse arrays that a call cannot use."""

from libc.string cimport memcmp

from fastact.backends.common.layout cimport item_of
from fastact.backends.common.overlap cimport overlaps_itself

cnp.import_array()


cdef int check_input(cnp.ndarray array, str name, bint is_mask, bint takes_halves) except -1:
    cdef Item item = item_of(array)
    if is_mask and item.kind != b"b":
        raise TypeError(f"{name} has dtype {array.dtype}, but must be boolean")
    if takes_halves and item.kind in b"fV" and item.size == 2:
        return 0
    if not (item.kind in b"biu" or item.kind == b"f" and item.size in (4, 8)):
        raise TypeError(
            f"{name} has dtype {array.dtype}, but must be float32, float64, integer or boolean"
        )
    return 0


cdef int check_out(cnp.ndarray out, str name, Shape *shape, Item item) except -1:
    cdef Item given = item_of(out)
    if given.kind != item.kind or given.size != item.size:
        needed = "bfloat16" if item.kind == b"V" else f"float{8 * item.size}"
        raise TypeError(f"{name} has dtype {out.dtype}, but the result is {needed}")
    if out.ndim != shape.ndim or (
        out.ndim and memcmp(out.shape, shape.lengths, out.ndim * sizeof(cnp.npy_intp))
    ):
        lengths = tuple([shape.lengths[axis] for axis in range(shape.ndim)])
        raise ValueError(f"{name} has shape {(<object>out).shape}, but the result has {lengths}")
    if not cnp.PyArray_ISWRITEABLE(out):
        raise ValueError(f"{name} is read-only, but must be writeable")
    if overlaps_itself(out):
        raise ValueError(
            f"{name} overlaps itself (strides {(<object>out).strides}), "
            "but each element needs its own memory"
        )
    return 0
