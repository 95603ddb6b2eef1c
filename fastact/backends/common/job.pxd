cdef enum:
    MAX_AXES = 64  # NumPy's limit
    MAX_OPERANDS = 8
    MAX_NUMBERS = 32


cdef struct Item:
    char kind  # NumPy's: b, i, u or f, and V for bfloat16
    int size
    bint swapped


cdef struct Operand:
    char *data
    Item item
    Item wanted  # by the kernel


cdef struct Axis:
    Py_ssize_t length
    bint in_row  # whether rows run along it
    Py_ssize_t strides[MAX_OPERANDS]


# One call's arrays, broadcast against each other: the inputs, then the outputs.
cdef struct Job:
    unsigned given  # a bit for each of the form's inputs that is there
    int inputs
    int lead  # the operand whose order in memory is followed
    int real_size  # of the type that it computes in
    int operand_count
    Operand operands[MAX_OPERANDS]
    bint has_rows
    int ndim
    Axis axes[MAX_AXES]


cdef void simplify(Job *job) noexcept nogil


cdef inline bint is_as_wanted(Operand *operand) noexcept nogil:
    cdef Item item = operand.item
    return not item.swapped and item.kind == operand.wanted.kind and item.size == operand.wanted.size


cdef inline Py_ssize_t bytes_in(Job *job, int operands) noexcept nogil:
    """The first so many, without what they repeat."""
    cdef Py_ssize_t total = 0, own
    cdef int index, axis
    for index in range(operands):
        own = job.operands[index].item.size
        for axis in range(job.ndim):
            own *= job.axes[axis].length if job.axes[axis].strides[index] else 1
        total += own
    return total


cdef inline unsigned with_gaps(Job *job, Axis *columns, Axis *lines) noexcept nogil:
    """The operands whose lines do not run on, one into the next."""
    cdef unsigned found = 0
    cdef int index, size
    for index in range(job.operand_count):
        size = job.operands[index].item.size
        if columns.strides[index] != size or lines.strides[index] != size * columns.length:
            found |= 1 << index
    return found
