# Units of work that can be done in any order, by any thread. A member's number names its state.
cdef struct Work:
    void *context
    Py_ssize_t units
    Py_ssize_t grain  # how many to take at a time
    void (*do)(void *context, int member, Py_ssize_t first, Py_ssize_t stop) noexcept nogil


cdef int recruit(int wanted) noexcept
cdef void share(Work *work, int members) noexcept nogil
cdef void dismiss() noexcept nogil
