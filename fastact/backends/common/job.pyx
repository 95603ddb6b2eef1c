"""Reduce a job to the fewest axes, in the order of memory."""


cdef void simplify(Job *job) noexcept nogil:
    drop_single_axes(job)
    sort_axes(job)
    merge_axes(job)


cdef void drop_single_axes(Job *job) noexcept nogil:
    cdef int axis, kept = 0
    for axis in range(job.ndim):
        if job.axes[axis].length != 1:
            if kept != axis:
                job.axes[kept] = job.axes[axis]
            kept += 1
    job.ndim = kept


cdef void sort_axes(Job *job) noexcept nogil:
    """Put the axes in the order of the lead's memory, and walk that forwards."""
    cdef int i, j, operand, lead = job.lead
    cdef Axis *axes = job.axes
    for i in range(job.ndim):
        if axes[i].strides[lead] < 0 and axes[i].length > 0:
            for operand in range(job.operand_count):
                job.operands[operand].data += (axes[i].length - 1) * axes[i].strides[operand]
                axes[i].strides[operand] *= -1
        j = i
        while j > 0 and axes[j].strides[lead] < axes[j - 1].strides[lead]:
            axes[j], axes[j - 1] = axes[j - 1], axes[j]
            j -= 1


cdef void merge_axes(Job *job) noexcept nogil:
    cdef int axis, last = 0
    for axis in range(1, job.ndim):
        if continues(job, &job.axes[last], &job.axes[axis]):
            job.axes[last].length *= job.axes[axis].length
        else:
            last += 1
            job.axes[last] = job.axes[axis]
    job.ndim = min(job.ndim, last + 1)


cdef inline bint continues(Job *job, Axis *inner, Axis *outer) noexcept nogil:
    cdef int operand
    for operand in range(job.operand_count):
        if outer.strides[operand] != inner.strides[operand] * inner.length:
            return False
    return inner.in_row == outer.in_row
