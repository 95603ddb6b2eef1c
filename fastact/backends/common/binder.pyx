"""Check one call's arrays against its form, and make a job of them. No element is touched."""

from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.math cimport isinf

from fastact.backends.common.checks cimport check_input, check_out, check_per_row
from fastact.backends.common.job cimport MAX_AXES, MAX_NUMBERS, MAX_OPERANDS
from fastact.backends.common.layout cimport (
    add_operand, broadcast, item_of, result_strides, start_job
)
from fastact.backends.common.overlap cimport overlap, same_elements

from numbers import Integral

from numpy.exceptions import AxisError
from numpy.lib.array_utils import normalize_axis_tuple

cnp.import_array()


cdef class Binder:
    def __init__(self, form):
        assert len(form.inputs) + form.outputs <= MAX_OPERANDS and len(form.numbers) <= MAX_NUMBERS
        self.form, self.names, self.out_names = form, form.inputs, form.out_names
        self.outputs, self.has_axis, self.keepdims = form.outputs, form.has_axis, form.keepdims
        self.optional, self.masks = bits(form, form.optional), bits(form, form.masks)
        self.indices, self.per_row = bits(form, form.indices), bits(form, form.per_row)
        self.reread = bits(form, form.reread)
        self.summed_to = form.inputs.index(form.summed_to) if form.summed_to else -1
        self.row_output = -1 if form.row_output is None else form.row_output

    cdef tuple bind(self, Job *job, tuple inputs, tuple outs, axis):
        """Fill in the job, and return its results. `outs` is None, or one place for each."""
        cdef Shape shape, rows
        cdef Item item = result_item(item_of(<cnp.ndarray>inputs[0]))
        cdef int index
        job.real_size = max(item.size, 4)
        find_shape(self, inputs, &shape)
        start_job(job, &shape)
        if self.has_axis:
            select_axes(job, axis, &rows, self.keepdims)
        elif self.summed_to >= 0:
            select_broadcast_axes(job, <cnp.ndarray>inputs[self.summed_to], &rows)
        add_inputs(self, job, inputs, &rows)

        cdef tuple results = PyTuple_New(self.outputs)
        cdef cnp.npy_intp strides[MAX_AXES]
        cdef cnp.dtype dtype = result_dtype(<cnp.ndarray>inputs[0], item)
        cdef bint per_row, c_order
        job.lead = 0
        for index in range(self.outputs):
            per_row = index == self.row_output
            result = None if outs is None else <cnp.ndarray>outs[index]
            if result is not None:
                check_out(result, self.out_names[index], &rows if per_row else &shape, item)
            elif per_row:
                result = self.new_array(&rows, NULL, dtype)
            else:
                c_order = result_strides(job, item, strides)
                result = self.new_array(&shape, NULL if c_order else &strides[0], dtype)
            if not (per_row or job.lead):
                job.lead = job.operand_count
            add_operand(job, result, real(job), per_row and self.has_axis and not self.keepdims)
            Py_INCREF(result)
            PyTuple_SET_ITEM(results, index, result)
        return results

    cdef bint endangered(self, int index, source, tuple outs) except -1:
        """Whether an output could overwrite an element of this input before its last use."""
        cdef int place
        cdef bint in_step
        for place in range(0 if source is None else self.outputs):
            out = <cnp.ndarray>outs[place]
            in_step = place != self.row_output and not self.per_row >> index & 1
            if out is not None and not (in_step and same_elements(<cnp.ndarray>source, out)):
                if overlap(<cnp.ndarray>source, out):
                    return True
        return False

    cdef double read_number(self, int index, double given, int size) except? -1:
        """A parameter in the type that it is used in, where it may have become 0 or infinite."""
        cdef double rounded = given if size == 8 else <float>given
        if rounded != given and (rounded == 0 or isinf(rounded)):
            number = self.form.numbers[index]
            if not number.allows(rounded):
                raise ValueError(
                    f"{number.name}={given} is {rounded} in float32, "
                    f"but must be {number.requirement}"
                )
        return rounded

    cdef cnp.ndarray new_array(self, Shape *shape, cnp.npy_intp *strides, cnp.dtype dtype):
        """A result with these strides, or in C order if they are NULL."""
        raise NotImplementedError


cdef unsigned bits(form, tuple chosen):
    return sum([1 << index for index, name in enumerate(form.inputs) if name in chosen])


cdef inline Item real(Job *job) noexcept:
    return Item(b"f", job.real_size, False)


cdef inline cnp.dtype result_dtype(cnp.ndarray first, Item item):
    if item_of(first).kind != item.kind:
        return cnp.PyArray_DescrFromType(cnp.NPY_FLOAT64)
    return (<object>first.descr).newbyteorder() if item_of(first).swapped else first.descr


cdef int find_shape(Binder binder, tuple inputs, Shape *shape) except -1:
    cdef int index
    shape.ndim = 0
    for index in range(len(inputs)):
        array = <cnp.ndarray>inputs[index]
        if array is not None:
            check_input(array, <str>binder.names[index], binder.masks >> index & 1)
            if not binder.per_row >> index & 1 and not broadcast(shape, array):
                raise mismatch(binder.names, inputs)
    return 0


cdef int add_inputs(Binder binder, Job *job, tuple inputs, Shape *rows) except -1:
    cdef int index
    cdef bint per_row
    cdef Item wanted
    job.given = 0
    for index in range(len(inputs)):
        array = <cnp.ndarray>inputs[index]
        if array is not None:
            job.given |= 1 << index
            per_row, wanted = binder.per_row >> index & 1, real(job)
            if per_row:
                check_per_row(array, <str>binder.names[index], rows)
            if binder.masks >> index & 1:
                wanted = Item(b"b", 1, False)
            elif binder.indices >> index & 1:
                wanted.kind = b"i"
            add_operand(job, array, wanted, per_row and not binder.keepdims)
    job.inputs = job.operand_count
    return 0


cdef object mismatch(tuple names, tuple inputs):
    shapes = [f"{name} {array.shape}" for name, array in zip(names, inputs) if array is not None]
    return ValueError(f"the shapes {', '.join(shapes)} must broadcast together, but do not")


cdef int select_axes(Job *job, axis, Shape *rows, bint keepdims) except -1:
    cdef int back
    job.has_rows, rows.ndim = True, 0
    for index in chosen_axes(axis, job.ndim):
        job.axes[job.ndim - 1 - <int>index].in_row = True
    for back in reversed(range(job.ndim)):
        if keepdims or not job.axes[back].in_row:
            rows.lengths[rows.ndim] = 1 if job.axes[back].in_row else job.axes[back].length
            rows.ndim += 1
    return 0


cpdef object chosen_axes(axis, int ndim):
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


cdef void select_broadcast_axes(Job *job, cnp.ndarray array, Shape *rows) noexcept:
    cdef int axis
    job.has_rows, rows.ndim = True, 0
    broadcast(rows, array)
    for axis in range(job.ndim):
        job.axes[axis].in_row = axis >= array.ndim or array.shape[array.ndim - 1 - axis] == 1
