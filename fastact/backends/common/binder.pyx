"""Check one call's arrays against its form, and make a job of them. No element is touched."""

from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.math cimport isinf

from fastact.backends.common.checks cimport check_input, check_out
from fastact.backends.common.job cimport MAX_AXES, MAX_NUMBERS, MAX_OPERANDS
from fastact.backends.common.layout cimport (
    add_operand, broadcast, item_of, result_strides, start_job
)

from numbers import Integral

from numpy.exceptions import AxisError
from numpy.lib.array_utils import normalize_axis_tuple

cnp.import_array()


cdef class Binder:
    def __init__(self, form, takes_halves):
        assert len(form.inputs) + form.outputs <= MAX_OPERANDS and len(form.numbers) <= MAX_NUMBERS
        self.form, self.takes_halves = form, takes_halves
        self.names, self.outputs, self.has_axis = form.inputs, form.outputs, form.has_axis
        self.out_names = form.out_names
        self.optional = sum([(name in form.optional) << i for i, name in enumerate(form.inputs)])
        self.masks = sum([(name in form.masks) << i for i, name in enumerate(form.inputs)])
        self.summed_to = form.inputs.index(form.summed_to) if form.summed_to else -1

    cdef tuple bind(self, Job *job, tuple inputs, tuple outs, axis):
        """Fill in the job, and return its results. `outs` is None, or one place for each."""
        cdef Shape shape, summed
        cdef Item item = result_item(item_of(<cnp.ndarray>inputs[0]))
        cdef int index
        add_inputs(self, job, inputs, &shape, item)
        if self.has_axis:
            select_axes(job, axis)
        elif self.summed_to >= 0:
            select_broadcast_axes(job, <cnp.ndarray>inputs[self.summed_to])
            summed.ndim = 0
            broadcast(&summed, <cnp.ndarray>inputs[self.summed_to])

        cdef tuple results = PyTuple_New(self.outputs)
        cdef cnp.npy_intp strides[MAX_AXES]
        cdef bint is_sum, c_order
        for index in range(self.outputs):
            is_sum = self.summed_to >= 0 and index == self.outputs - 1
            result = None if outs is None else <cnp.ndarray>outs[index]
            if result is not None:
                check_out(result, self.out_names[index], &summed if is_sum else &shape, item)
            elif is_sum:
                result = self.new_array(&summed, NULL, item)
            else:
                c_order = result_strides(job, item, strides)
                result = self.new_array(&shape, NULL if c_order else &strides[0], item)
            add_operand(job, result, item)
            Py_INCREF(result)
            PyTuple_SET_ITEM(results, index, result)
        return results

    cdef double read_number(self, int index, double given, Item item) except? -1:
        """A parameter in the type that it is used in, where it may have become 0 or infinite."""
        cdef double rounded = given if item.size == 8 else <float>given
        if rounded != given and (rounded == 0 or isinf(rounded)):
            number = self.form.numbers[index]
            if not number.allows(rounded):
                raise ValueError(
                    f"{number.name}={given} is {rounded} in float32, "
                    f"but must be {number.requirement}"
                )
        return rounded

    cdef cnp.ndarray new_array(self, Shape *shape, cnp.npy_intp *strides, Item item):
        """A result with these strides, or in C order if they are NULL."""
        raise NotImplementedError


cdef int add_inputs(Binder binder, Job *job, tuple inputs, Shape *shape, Item item) except -1:
    cdef int index
    cdef cnp.ndarray array
    shape.ndim = job.given = 0
    for index in range(len(inputs)):
        array = <cnp.ndarray>inputs[index]
        if array is not None:
            job.given |= 1 << index
            name = <str>binder.names[index]
            check_input(array, name, binder.masks >> index & 1, binder.takes_halves)
            if not broadcast(shape, array):
                raise mismatch(binder.names, inputs)
    start_job(job, shape)
    for index in range(len(inputs)):
        if inputs[index] is not None:
            wanted = Item(b"b", 1, False) if binder.masks >> index & 1 else item
            add_operand(job, <cnp.ndarray>inputs[index], wanted)
    job.inputs = job.operand_count
    return 0


cdef object mismatch(tuple names, tuple inputs):
    shapes = [f"{name} {array.shape}" for name, array in zip(names, inputs) if array is not None]
    return ValueError(f"the shapes {', '.join(shapes)} must broadcast together, but do not")


cdef int select_axes(Job *job, axis) except -1:
    job.has_rows = True
    for index in chosen_axes(axis, job.ndim):
        job.axes[job.ndim - 1 - <int>index].in_row = True
    return 0


cdef object chosen_axes(axis, int ndim):
    if axis is None:
        return range(ndim)
    if type(axis) is int and -ndim <= axis < ndim:
        return (axis + ndim if axis < 0 else axis,)
    if ndim == 0 and type(axis) is int and axis in (0, -1):  # as NumPy's reductions allow
        return ()
    axes = integer_axes(axis)
    for each in axes:
        if not -ndim <= each < ndim:
            raise AxisError(each, ndim)
    return normalize_axis_tuple(axes, ndim, "axis")


def integer_axes(axis):
    axes = axis if isinstance(axis, (tuple, list)) else [axis]
    if not all([isinstance(each, Integral) and not isinstance(each, bool) for each in axes]):
        raise TypeError(f"axis is {axis!r}, but must be an int, a tuple of ints or None")
    return tuple([int(each) for each in axes])


cdef void select_broadcast_axes(Job *job, cnp.ndarray array) noexcept:
    cdef int axis
    job.has_rows = True
    for axis in range(job.ndim):
        job.axes[axis].in_row = axis >= array.ndim or array.shape[array.ndim - 1 - axis] == 1
