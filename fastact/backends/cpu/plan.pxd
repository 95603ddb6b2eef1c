from fastact.backends.cpu.kernel cimport MAX_NUMBERS, MAX_OPERANDS
from fastact.backends.cpu.staging cimport Item

cdef enum:
    MAX_AXES = 64  # NumPy's limit


cdef struct Operand:
    char *data
    Item item
    Item wanted  # by the kernel
    double converted  # room for an input of one element, in the wanted type


cdef struct Axis:
    Py_ssize_t length
    bint in_row  # whether rows run along it
    Py_ssize_t strides[MAX_OPERANDS]


# One call's arrays, broadcast against each other: the inputs, then the outputs.
cdef struct Job:
    int inputs
    int operand_count
    Operand operands[MAX_OPERANDS]
    double numbers[MAX_NUMBERS]
    bint has_rows
    int ndim
    Axis axes[MAX_AXES]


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
