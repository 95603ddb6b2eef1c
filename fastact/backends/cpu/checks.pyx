"""Refuse arrays that a call cannot use."""

from libc.string cimport memcmp

from fastact.backends.cpu.layout cimport item_of
from fastact.backends.cpu.overlap cimport overlaps_itself

cnp.import_array()


cdef int check_input(cnp.ndarray array, bint is_mask, str name) except -1:
    cdef Item item = item_of(array)
    if is_mask and item.kind != b"b":
        raise TypeError(f"{name} has dtype {array.dtype}, but must be boolean")
    if not (item.kind in b"biu" or item.kind == b"f" and item.size in (4, 8)):
        raise TypeError(
            f"{name} has dtype {array.dtype}, but must be float32, float64, integer or boolean"
        )
    return 0


cdef int check_out(cnp.ndarray out, Shape *shape, Item item) except -1:
    cdef Item given = item_of(out)
    if given.kind != item.kind or given.size != item.size:
        raise TypeError(f"out has dtype {out.dtype}, but the result is float{8 * item.size}")
    if out.ndim != shape.ndim or (
        out.ndim and memcmp(out.shape, shape.lengths, out.ndim * sizeof(cnp.npy_intp))
    ):
        needed = tuple([shape.lengths[axis] for axis in range(shape.ndim)])
        raise ValueError(f"out has shape {(<object>out).shape}, but the result has shape {needed}")
    if not cnp.PyArray_ISWRITEABLE(out):
        raise ValueError("out is read-only, but must be writeable")
    if overlaps_itself(out):
        raise ValueError(
            f"out overlaps itself (strides {(<object>out).strides}), "
            "but each element needs its own memory"
        )
    return 0
