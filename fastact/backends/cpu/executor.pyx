"""Run a form on NumPy arrays. This is compiled because a small call costs little else."""

cimport numpy as cnp
from cpython.contextvars cimport get_value
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

from fastact.backends.common.job cimport MAX_NUMBERS, MAX_OPERANDS, Item, Job, Operand
from fastact.backends.common.layout cimport Shape, item_of
from fastact.backends.common.overlap cimport check_apart
from fastact.backends.cpu.compiled cimport threads_worth
from fastact.backends.cpu.kernel cimport Tile, TileOperand
from fastact.backends.cpu.memory cimport new_array
from fastact.backends.cpu.mode cimport FE_DFL_ENV, fegetenv, fenv_t, fesetenv, has_unusual_mode
from fastact.backends.cpu.orientation cimport orient
from fastact.backends.cpu.plan cimport Plan
from fastact.backends.cpu.staging cimport Block, gather
from fastact.backends.cpu.walk cimport GIL_FREE_SIZE

import numpy as np

from fastact.backends import selection
from fastact.backends.common.compiling import undisturbed
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.program import trace

cnp.import_array()

cdef object REQUESTED = selection.REQUESTED
cdef set EVER_REQUESTED = selection.EVER_REQUESTED


cdef class Executor(Binder):
    def __init__(self, form, adapt, origin):
        super().__init__(form)
        self.adapt, self.origin, self.kernels = adapt, origin, {}

    def __reduce__(self):
        return self.origin

    cpdef object run(self, tuple inputs, tuple numbers, out, axis):
        cdef Compiled compiled
        cdef tuple outs = None if out is None else one_for_each_output(self, out)
        if not all_plain(self, inputs, outs):
            return self.adapt(self, inputs, numbers, outs, axis)
        if has_unusual_mode():
            return run_in_the_default_mode(self, inputs, numbers, outs, axis)
        if outs is None and (compiled := kernel_for_one_line(self, inputs)) is not None:
            return run_one_line(self, compiled, inputs, numbers)
        return run_plain(self, inputs, numbers, outs, axis)

    cdef cnp.ndarray new_array(self, Shape *shape, cnp.npy_intp *strides, cnp.dtype dtype):
        return new_array(shape.ndim, shape.lengths, strides, dtype)


cdef object run_in_the_default_mode(Executor self, tuple inputs, tuple numbers, tuple outs, axis):
    """Another library has changed it. Even a normal result can have a subnormal step."""
    cdef fenv_t mode
    fegetenv(&mode)
    fesetenv(FE_DFL_ENV)
    try:
        return run_plain(self, inputs, numbers, outs, axis)
    finally:
        fesetenv(&mode)


cdef object run_plain(Executor self, tuple inputs, tuple numbers, tuple outs, axis):
    cdef Job job
    cdef double rounded[MAX_NUMBERS]
    cdef double converted[MAX_OPERANDS]
    cdef int index
    cdef tuple results = self.bind(&job, inputs, outs, axis)
    for index in range(len(numbers)):
        rounded[index] = self.read_number(index, numbers[index], job.real_size)
    if outs is not None:
        check_apart(outs)
        for index in range(len(inputs)):
            if self.endangered(index, inputs[index], outs):
                return run_plain(self, with_copy_of(inputs[index], inputs), numbers, outs, axis)
    convert_scalars(&job, inputs, converted)
    execute(self, &job, rounded)
    if self.outputs == 1:
        return returned(results, outs, 0)
    if cnp.PyArray_NDIM(<cnp.ndarray>results[max(self.row_output, 0)]):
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


cdef inline Compiled kernel_for_one_line(Executor self, tuple inputs):
    """The latest kernel, if the inputs are dense, alike, as it takes them, and for one thread."""
    cdef cnp.ndarray first = <cnp.ndarray>inputs[0]
    cdef Item item = item_of(first)
    cdef unsigned given = 0
    cdef int index
    cdef Compiled latest = self.latest
    if latest is None or latest.kernel.reductions or first.ndim == 0:
        return None
    if item.kind != b"f" or item.swapped or item.size != 4 and item.size != 8:
        return None
    for index in range(len(inputs)):
        array = <cnp.ndarray>inputs[index]
        if array is not None:
            given |= 1 << index
            if not (
                array.descr is first.descr
                and cnp.PyArray_IS_C_CONTIGUOUS(array)
                and (array is first or cnp.PyArray_SAMESHAPE(array, first))
            ):
                return None
    if cnp.PyArray_SIZE(first) == 0 or threads_worth(&latest.kernel, cnp.PyArray_SIZE(first)) >= 2:
        return None
    return latest if latest.key == key_of(given, 0, item, False, True) else None


cdef object run_one_line(Executor self, Compiled compiled, tuple inputs, tuple numbers):
    """With no job and no plan, which take a quarter of a small call's time."""
    cdef cnp.ndarray first = <cnp.ndarray>inputs[0]
    cdef double rounded[MAX_NUMBERS]
    cdef Tile tile
    cdef cnp.ndarray result = None
    cdef TileOperand *operand = tile.operands
    cdef int index, size = cnp.PyArray_ITEMSIZE(first)
    for index in range(len(numbers)):
        rounded[index] = self.read_number(index, numbers[index], size)
    # A tuple around a lone result would take a tenth of the time.
    results = PyTuple_New(self.outputs) if self.outputs > 1 else None
    for array in inputs:
        if array is not None:
            operand[0] = TileOperand(cnp.PyArray_BYTES(<cnp.ndarray>array), 0, size)
            operand += 1
    for index in range(self.outputs):
        result = new_array(first.ndim, first.shape, NULL, first.descr)
        operand[0] = TileOperand(cnp.PyArray_BYTES(result), 0, size)
        operand += 1
        if results is not None:
            Py_INCREF(result)
            PyTuple_SET_ITEM(results, index, result)
    tile.sweep, tile.lines, tile.columns = 0, 1, cnp.PyArray_SIZE(first)
    tile.streams = (operand - tile.operands) * tile.columns * size > compiled.kernel.streams_from
    tile.uncached, tile.numbers, tile.merging = False, rounded, NULL
    if tile.columns < GIL_FREE_SIZE:
        compiled.kernel.run(&tile, compiled.kernel.context)
    else:
        with nogil:
            compiled.kernel.run(&tile, compiled.kernel.context)
    return result if results is None else results


cdef tuple with_copy_of(source, tuple inputs):
    distinct = tuple([slice(None if stride else 1) for stride in source.strides])
    copy = np.broadcast_to(source[(*distinct, ...)].copy("K"), source.shape)
    return tuple([copy if array is source else array for array in inputs])


cdef void convert_scalars(Job *job, tuple inputs, double *converted) noexcept:
    """Convert each 0-d input once, so that it does not cut the job into staged tiles."""
    cdef Operand *operand = job.operands
    for array in inputs:
        if array is not None:
            if cnp.PyArray_NDIM(<cnp.ndarray>array) == 0:
                single = Block(TileOperand(operand.data, 0, 0), 1, 1)
                gather(single, operand.item, <char *>converted, operand.wanted)
                operand.data, operand.item = <char *>converted, operand.wanted
            operand, converted = operand + 1, converted + 1


cdef int execute(Executor self, Job *job, double *numbers) except -1:
    cdef Plan plan
    cdef Py_ssize_t rows = 1, length = 1
    cdef int axis
    for axis in range(job.ndim):
        if job.axes[axis].in_row:
            length *= job.axes[axis].length
        else:
            rows *= job.axes[axis].length
    if rows == 0 or length == 0 and self.row_output < 0:
        return 0
    if length == 0:  # each row gets one empty tile, whichever of its axes is the empty one
        for axis in range(job.ndim):
            if job.axes[axis].in_row:
                job.axes[axis].length = 0
    orient(job, &plan)
    return kernel_for(self, job, plan.across).run(job, &plan, numbers, rows * length)


cdef inline unsigned key_of(unsigned given, unsigned halves, Item result, bint across, bint parks):
    requested = get_value(REQUESTED) if EVER_REQUESTED else None
    cdef unsigned key = 0 if requested is None else 1 + selection.NAMES.index(requested)
    key = (key << MAX_OPERANDS | given) << MAX_OPERANDS | halves
    return key << 4 | parks << 3 | (result.size == 8) << 2 | (result.kind == b"V") << 1 | across


cdef Compiled kernel_for(Executor self, Job *job, bint across):
    cdef Item result = job.operands[job.inputs].item, own
    cdef unsigned halves = 0
    cdef int index
    for index in range(job.operand_count if result.size == 2 else 0):
        own = job.operands[index].item
        halves |= (own.kind == result.kind and own.size == 2) << index
    # Parking would round to a half type.
    cdef bint parks = not halves and not (self.reread and overwrites(job, self.reread))
    cdef unsigned key = key_of(job.given, halves, result, across, parks)
    cdef Compiled compiled = self.latest
    if compiled is None or compiled.key != key:
        if key not in self.kernels:
            with undisturbed():
                if key not in self.kernels:  # which another thread may have seen to meanwhile
                    self.kernels[key] = compile_for(self, job, across, halves, parks)
        compiled = self.kernels[key]
        compiled.key, self.latest = key, compiled
    return compiled


cdef bint overwrites(Job *job, unsigned inputs) noexcept:
    """Whether the last output is one of these, counted as in the form. Other overlaps were copied."""
    cdef Operand *operand = job.operands
    cdef int index
    for index in range(MAX_OPERANDS):
        if (job.given & inputs) >> index & 1 and operand.data == job.operands[job.operand_count - 1].data:
            return True
        operand += job.given >> index & 1
    return False


cdef Compiled compile_for(Executor self, Job *job, bint across, unsigned halves, bint parks):
    names = [self.names[index] for index in range(len(self.names)) if job.given >> index & 1]
    program = trace(self.form, FLOAT64 if job.real_size == 8 else FLOAT32, names, parks)
    half = "bfloat16" if job.operands[job.inputs].item.kind == b"V" else "float16"
    return Compiled(program, across, {i: half for i in range(job.operand_count) if halves >> i & 1})


cdef inline object returned(tuple results, tuple outs, int index):
    """As from a ufunc, a new 0-d result is a scalar."""
    result = results[index]
    if cnp.PyArray_NDIM(<cnp.ndarray>result) == 0 and (outs is None or outs[index] is None):
        return result[()]
    return result
