from fastact.backends.common.job cimport MAX_AXES, Axis, Job

cdef enum:
    TILE_BYTES = 16384  # for each operand, so that a few of them stay in the L1 cache


# Axes that are walked together: the first in steps of a tile, the others one place at a time.
cdef struct Course:
    Py_ssize_t step
    int ndim
    Axis *axes[MAX_AXES]


cdef struct Plan:
    Course between  # from row to row; for an element-wise job, everything but the columns
    Course within  # along one row
    bint across  # whether a tile's columns are different rows, and not one row's elements
    bint flat  # whether a tile's lines run on in one line
    unsigned staged  # a bit for each operand that goes through a buffer


cdef void make_plan(Job *job, Plan *plan) noexcept nogil
cdef void cut_for_one_pass(Plan *plan) noexcept nogil
cdef void cut_for_threads(Job *job, Plan *plan, int threads, Py_ssize_t grain) noexcept nogil
