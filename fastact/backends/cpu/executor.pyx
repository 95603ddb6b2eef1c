"""Run a form on NumPy arrays. This is compiled because a small call costs little else."""

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.math cimport isinf

from fastact.backends.cpu.checks cimport check_input, check_out
from fastact.backends.cpu.kernel cimport MAX_NUMBERS, MAX_OPERANDS, MAX_PASSES, Kernel, Pass, Tile
from fastact.backends.cpu.layout cimport (
    Shape, add_input, add_operand, broadcast, item_of, new_result, start_job
)
from fastact.backends.cpu.memory cimport new_array
from fastact.backends.cpu.overlap cimport overlap, same_elements
from fastact.backends.cpu.plan cimport Job, Plan, make_plan
from fastact.backends.cpu.staging cimport Item
from fastact.backends.cpu.walk cimport walk

from numpy.lib.array_utils import normalize_axis_tuple

from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.program import trace

cnp.import_array()

cdef enum:
    GIL_FREE_SIZE = 1 << 14  # a smaller call is over in microseconds


@cython.final
cdef class Compiled:
    def __init__(self, program, across):
        from fastact.backends.numba.compiler import compile_kernel  # Numba is slow to import

        assert len(program.passes) <= MAX_PASSES
        self.code = compile_kernel(program, across)
        self.kernel.run = <void (*)(Tile *) noexcept nogil><size_t>self.code.address
        self.kernel.reductions = len(program.reductions)
        self.kernel.pass_count = len(program.passes)
        for index, sweep in enumerate(program.passes):
            reads = sum([1 << operand for operand in sweep.loads.values()])
            writes = sum([1 << operand for operand in sweep.stores])
            self.kernel.passes[index] = Pass(reads, writes, sweep.once_per_row)


cdef class Executor:
    def __init__(self, form, adapt):
        assert len(form.inputs) + form.outputs <= MAX_OPERANDS and len(form.numbers) <= MAX_NUMBERS
        self.form, self.adapt = form, adapt
        self.names, self.outputs, self.has_axis = form.inputs, form.outputs, form.has_axis
        self.optional = sum([(name in form.optional) << i for i, name in enumerate(form.inputs)])
        self.masks = sum([(name in form.masks) << i for i, name in enumerate(form.inputs)])
        self.summed_to = form.inputs.index(form.summed_to) if form.summed_to else -1
        self.kernels = [None] * (4 << len(form.inputs))

    cpdef object run(self, tuple inputs, tuple numbers, out, axis):
        cdef Job job
        cdef Shape shape
        cdef unsigned given = 0
        cdef int index
        cdef tuple outs = None if out is None else one_for_each_output(self, out)
        if not all_plain(self, inputs, outs):
            return self.adapt(self, inputs, numbers, outs, axis)

        shape.ndim = 0
        for index in range(len(inputs)):
            array = <cnp.ndarray>inputs[index]
            if array is not None:
                given |= 1 << index
                check_input(array, self.masks >> index & 1, <str>self.names[index])
                if not broadcast(&shape, array):
                    raise mismatch(self, inputs)
        cdef Item item = item_of(<cnp.ndarray>inputs[0])
        item = Item(b"f", item.size if item.kind == b"f" else 8, False)
        read_numbers(self, &job, numbers, item)
        start_job(&job, &shape)
        if self.has_axis:
            select_axes(&job, axis)
        elif self.summed_to >= 0:
            select_broadcast_axes(&job, <cnp.ndarray>inputs[self.summed_to])
        if outs is not None:
            check_outs(self, outs, inputs, &shape, item)
            inputs = safe_from(outs, inputs)

        for index in range(len(inputs)):
            if inputs[index] is not None:
                wanted = Item(b"b", 1, False) if self.masks >> index & 1 else item
                add_input(&job, <cnp.ndarray>inputs[index], wanted)
        cdef tuple results = add_outputs(self, &job, outs, inputs, &shape, item)
        execute(self, &job, given)
        if self.outputs == 1:
            return returned(results, outs, 0)
        if shape.ndim and self.summed_to < 0:
            return results
        return tuple([returned(results, outs, index) for index in range(self.outputs)])


cdef tuple one_for_each_output(Executor self, out):
    if not isinstance(out, tuple):
        if self.outputs == 1:
            return (out,)
        raise TypeError(
            f"out is of type {type(out).__name__}, but must be a tuple of {self.outputs} arrays"
        )
    if len(out) != self.outputs:
        raise ValueError(f"out is a tuple of {len(out)}, but the call returns {self.outputs}")
    return tuple(out)


cdef bint all_plain(Executor self, tuple inputs, tuple outs) noexcept:
    cdef int index
    for index in range(len(inputs)):
        array = inputs[index]
        if not (cnp.PyArray_CheckExact(array) or array is None and self.optional >> index & 1):
            return False
    if outs is not None:
        for array in outs:
            if not (cnp.PyArray_CheckExact(array) or array is None):
                return False
    return True


cdef object mismatch(Executor self, tuple inputs):
    shapes = [f"{name} {a.shape}" for name, a in zip(self.names, inputs) if a is not None]
    return ValueError(f"the shapes {', '.join(shapes)} must broadcast together, but do not")


cdef int read_numbers(Executor self, Job *job, tuple numbers, Item item) except -1:
    cdef double given, rounded
    cdef int index
    for index in range(len(numbers)):
        given = numbers[index]
        job.numbers[index] = rounded = <float>given if item.size == 4 else given
        if rounded != given and (rounded == 0 or isinf(rounded)):
            number = self.form.numbers[index]
            if not number.allows(rounded):
                raise ValueError(
                    f"{number.name}={given} is {rounded} in float32, "
                    f"but must be {number.requirement}"
                )
    return 0


cdef Shape *shape_of(Executor self, int index, tuple inputs, Shape *full, Shape *summed) noexcept:
    if self.summed_to < 0 or index < self.outputs - 1:
        return full
    summed.ndim = 0
    broadcast(summed, <cnp.ndarray>inputs[self.summed_to])
    return summed


cdef int check_outs(Executor self, tuple outs, tuple inputs, Shape *shape, Item item) except -1:
    cdef Shape summed
    cdef int index, earlier
    for index in range(self.outputs):
        out = outs[index]
        if out is None:
            continue
        check_out(<cnp.ndarray>out, shape_of(self, index, inputs, shape, &summed), item)
        for earlier in range(index):
            if outs[earlier] is not None and overlap(<cnp.ndarray>outs[earlier], <cnp.ndarray>out):
                raise ValueError(f"out[{earlier}] and out[{index}] overlap, but must be apart")
    return 0


cdef tuple add_outputs(Executor self, Job *job, tuple outs, tuple inputs, Shape *shape, Item item):
    cdef tuple results = PyTuple_New(self.outputs)
    cdef Shape summed
    cdef int index
    for index in range(self.outputs):
        if outs is not None and outs[index] is not None:
            result = outs[index]
        elif shape_of(self, index, inputs, shape, &summed) == shape:
            result = new_result(job, shape, item)
        else:
            result = new_array(summed.ndim, summed.lengths, NULL, item.size)
        add_operand(job, <cnp.ndarray>result, item)
        Py_INCREF(result)
        PyTuple_SET_ITEM(results, index, result)
    return results


cdef int execute(Executor self, Job *job, unsigned given) except -1:
    cdef Plan plan
    cdef Py_ssize_t rows = 1, length = 1
    cdef int axis
    for axis in range(job.ndim):
        if job.axes[axis].in_row:
            length *= job.axes[axis].length
        else:
            rows *= job.axes[axis].length
    if rows == 0 or length == 0 and self.summed_to < 0:
        return 0
    for axis in range(job.ndim if length == 0 else 0):
        job.axes[axis].length *= not job.axes[axis].in_row  # one empty tile for each row
    make_plan(job, &plan)
    cdef Compiled compiled = kernel_for(self, given, job.operands[0].wanted.size == 8, plan.across)
    if rows * length < GIL_FREE_SIZE:
        return walk(job, &plan, &compiled.kernel)
    with nogil:
        walk(job, &plan, &compiled.kernel)
    return 0


cdef Compiled kernel_for(Executor self, unsigned given, bint is_double, bint across):
    cdef unsigned key = given << 2 | is_double << 1 | across
    if self.kernels[key] is None:
        names = [self.names[index] for index in range(len(self.names)) if given >> index & 1]
        program = trace(self.form, FLOAT64 if is_double else FLOAT32, names)
        self.kernels[key] = Compiled(program, across)
    return <Compiled>self.kernels[key]


cdef inline object returned(tuple results, tuple outs, int index):
    """As from a ufunc, a new 0-d result is a scalar."""
    result = results[index]
    if cnp.PyArray_NDIM(<cnp.ndarray>result) == 0 and (outs is None or outs[index] is None):
        return result[()]
    return result


cdef tuple safe_from(tuple outs, tuple inputs):
    """The inputs, with a copy of each that an output would overwrite before it is read."""
    cdef int index
    for index in range(len(inputs)):
        for out in outs:
            source = inputs[index]
            if (
                source is not None
                and out is not None
                and not same_elements(<cnp.ndarray>source, <cnp.ndarray>out)
                and overlap(<cnp.ndarray>source, <cnp.ndarray>out)
            ):
                inputs = (*inputs[:index], source.copy("K"), *inputs[index + 1:])
    return inputs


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
    try:
        return normalize_axis_tuple(axis, ndim, "axis")
    except TypeError:
        raise TypeError(f"axis is {axis!r}, but must be an int, a tuple of ints or None") from None


cdef void select_broadcast_axes(Job *job, cnp.ndarray array) noexcept:
    cdef int axis
    job.has_rows = True
    for axis in range(job.ndim):
        job.axes[axis].in_row = axis >= array.ndim or array.shape[array.ndim - 1 - axis] == 1
