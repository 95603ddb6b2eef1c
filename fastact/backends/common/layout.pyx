"""Broadcast NumPy arrays into a job, whose axes count from the last, and lay out its results."""

from libc.stdlib cimport llabs

from fastact.backends.common.job cimport Axis, Operand

cnp.import_array()


cdef bint broadcast(Shape *shape, cnp.ndarray array) noexcept:
    """Widen `shape` to take in the array, or return False."""
    cdef int axis, added = array.ndim - shape.ndim
    cdef cnp.npy_intp *length
    if added > 0:
        for axis in reversed(range(array.ndim)):
            shape.lengths[axis] = shape.lengths[axis - added] if axis >= added else 1
        shape.ndim = array.ndim
    for axis in range(array.ndim):
        length = &shape.lengths[shape.ndim - array.ndim + axis]
        if length[0] == 1:
            length[0] = array.shape[axis]
        elif array.shape[axis] != 1 and array.shape[axis] != length[0]:
            return False
    return True


cdef void start_job(Job *job, Shape *shape) noexcept:
    cdef int axis
    job.ndim, job.operand_count, job.has_rows = shape.ndim, 0, False
    for axis in range(shape.ndim):
        job.axes[axis].length = shape.lengths[shape.ndim - 1 - axis]
        job.axes[axis].in_row = False


cdef void add_operand(Job *job, cnp.ndarray array, Item wanted, bint lacks_rows) noexcept:
    """With `lacks_rows`, the array has none of the axes that rows run along."""
    cdef int axis, own = array.ndim - 1, index = job.operand_count
    cdef bint lacks
    job.operands[index] = Operand(cnp.PyArray_BYTES(array), item_of(array), wanted)
    job.operand_count += 1
    for axis in range(job.ndim):
        lacks = own < 0 or lacks_rows and job.axes[axis].in_row
        job.axes[axis].strides[index] = 0 if lacks or array.shape[own] == 1 else array.strides[own]
        own -= not lacks


cdef int vote(Job *job, Axis *candidate, Axis *other) noexcept:
    """1 if every operand with a say has `candidate` inside `other`, -1 if one has not, else 0."""
    cdef int operand, verdict = 0
    for operand in range(job.operand_count):
        if candidate.strides[operand] and other.strides[operand]:
            if llabs(candidate.strides[operand]) >= llabs(other.strides[operand]):
                return -1
            verdict = 1
    return verdict


cdef bint result_strides(Job *job, Item item, cnp.npy_intp *strides) noexcept:
    """A ufunc's layout, in the order that the operands agree on. Returns whether that is C's."""
    cdef int order[MAX_AXES]
    cdef cnp.npy_intp stride = item.size
    cdef int axis, place, inner, verdict
    cdef bint c_order = True
    for axis in range(job.ndim):
        place = axis
        for inner in reversed(range(axis)):
            verdict = vote(job, &job.axes[axis], &job.axes[order[inner]])
            if verdict < 0:
                break
            if verdict > 0:
                place, c_order = inner, False
        for inner in reversed(range(place, axis)):
            order[inner + 1] = order[inner]
        order[place] = axis
    for place in range(job.ndim):
        strides[job.ndim - 1 - order[place]] = stride
        stride *= job.axes[order[place]].length
    return c_order
