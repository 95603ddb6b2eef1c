"""Apply the checks and the layout rules of NumPy arrays to device arrays.

Each is stood in for by a NumPy array at its address. Reading one would crash the process, so none
leaves this module, where a debugger or a traceback could print it.
"""

cimport numpy as cnp
from cpython.ref cimport Py_INCREF

from fastact.backends.common.binder cimport Binder
from fastact.backends.common.job cimport MAX_AXES, Job, simplify
from fastact.backends.common.layout cimport Shape
from fastact.backends.common.numpy_api cimport PyArray_NewFromDescr, PyArray_Type
from fastact.backends.common.overlap cimport check_apart

import numpy as np

from fastact.backends.common.checks import BFLOAT16

cnp.import_array()

cdef enum:
    SOMEWHERE = 256  # any aligned address but NULL, for which NumPy would allocate

cdef dict STAND_INS = {"bfloat16": BFLOAT16, "ramp": np.dtype("u1")}


cdef cnp.ndarray at(size_t address, Shape *shape, cnp.npy_intp *strides, dtype, int flags):
    Py_INCREF(dtype)  # the array takes this reference
    data = <void *>(address or SOMEWHERE)
    return PyArray_NewFromDescr(
        &PyArray_Type, dtype, shape.ndim, shape.lengths, strides, data, flags, NULL
    )


cdef cnp.ndarray stand_in(size_t address, layout):
    cdef Shape shape
    cdef cnp.npy_intp strides[MAX_AXES]
    if layout is None:
        return None
    shape.ndim = len(layout.shape)
    if shape.ndim > MAX_AXES:
        raise ValueError(f"an array has {shape.ndim} axes, but may have at most {MAX_AXES}")
    for axis, (length, stride) in enumerate(zip(layout.shape, layout.strides, strict=True)):
        shape.lengths[axis], strides[axis] = length, stride
    dtype = np.dtype(STAND_INS.get(layout.type, layout.type))
    return at(address, &shape, strides, dtype, cnp.NPY_ARRAY_WRITEABLE * layout.writeable)


cdef class Outliner(Binder):
    def outline(self, inputs, outs, axis):
        cdef Job job
        arrays = tuple([stand_in(SOMEWHERE, layout) for layout in (*inputs, *outs)])
        results = self.bind(&job, arrays[: len(inputs)], arrays[len(inputs) :], axis)
        simplify(&job)
        operands = range(job.operand_count)
        axes = [
            (job.axes[i].length, job.axes[i].in_row, [job.axes[i].strides[k] for k in operands])
            for i in range(job.ndim)
        ]
        offsets = [<Py_ssize_t>job.operands[k].data - SOMEWHERE for k in operands]
        dtype = results[0].dtype
        name = "bfloat16" if dtype == BFLOAT16 else dtype.name
        return name, [(result.shape, result.strides) for result in results], axes, offsets

    def check_numbers(self, tuple numbers, int size):
        for index in range(len(numbers)):
            self.read_number(index, numbers[index], size)

    cdef cnp.ndarray new_array(self, Shape *shape, cnp.npy_intp *strides, cnp.dtype dtype):
        return at(SOMEWHERE, shape, strides, dtype, cnp.NPY_ARRAY_WRITEABLE)

    def overwrites_input(self, inputs, outs):
        outs = tuple([view and stand_in(view.address, view.layout) for view in outs])
        check_apart(outs)
        for index, view in enumerate(inputs):
            if view and self.endangered(index, stand_in(view.address, view.layout), outs):
                return True
        return False
