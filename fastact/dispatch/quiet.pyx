"""Wrap the loops of a ufunc from `numba.vectorize`, so that they never warn and always vectorise."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Malloc
from libc.string cimport memcpy

cnp.import_array()
cnp.import_ufunc()

ctypedef void (*Function)(char **, cnp.npy_intp *, cnp.npy_intp *, void *) noexcept nogil

cdef extern from "numpy/ufuncobject.h":
    void PyUFunc_clearfperr() nogil

cdef enum:
    CHUNK = 512


cdef struct Loop:
    Function function
    void *data
    cnp.npy_intp size


cdef struct Loops:  # for float32 and float64
    Function functions[2]
    void *data[2]
    Loop each[2]


cdef char TYPES[4]
TYPES[:] = [cnp.NPY_FLOAT32, cnp.NPY_FLOAT32, cnp.NPY_FLOAT64, cnp.NPY_FLOAT64]
cdef list kept = []  # a ufunc borrows all that it is made of


def quietened(cnp.ufunc inner not None, str name):
    cdef Loops *loops = <Loops *>PyMem_Malloc(sizeof(Loops))
    if not loops:
        raise MemoryError
    assert (<object>inner).types == ["f->f", "d->d"]
    for i in range(2):
        loops.each[i] = Loop(<Function><void *>inner.functions[i], inner.data[i], 4 << i)
        loops.functions[i], loops.data[i] = run, &loops.each[i]
    cdef bytes text = name.encode()
    kept.append((inner, text))
    return cnp.PyUFunc_FromFuncAndData(
        <cnp.PyUFuncGenericFunction *>loops.functions, loops.data, TYPES,
        2, 1, 1, cnp.PyUFunc_None, text, NULL, 0,
    )


cdef void run(char **arrays, cnp.npy_intp *count, cnp.npy_intp *steps, void *data) noexcept nogil:
    cdef Loop *loop = <Loop *>data
    if steps[0] == steps[1] == loop.size and arrays[0] != arrays[1]:
        loop.function(arrays, count, steps, loop.data)
    else:
        run_buffered(loop, arrays, count[0], steps)
    # The unselected side of a formula raises flags that say nothing of the result.
    PyUFunc_clearfperr()


cdef void run_buffered(
    Loop *loop, char **arrays, cnp.npy_intp count, cnp.npy_intp *steps
) noexcept nogil:
    """In place or strided, Numba's loop takes one element at a time, and ten times as long."""
    cdef double source[CHUNK]
    cdef double target[CHUNK]
    cdef char *buffers[2]
    cdef cnp.npy_intp dense[2]
    cdef cnp.npy_intp length, done = 0
    buffers[0], buffers[1] = <char *>source, <char *>target
    dense[0] = dense[1] = loop.size
    while done < count:
        length = min(count - done, CHUNK)
        copy(buffers[0], loop.size, arrays[0] + done * steps[0], steps[0], length, loop.size)
        loop.function(buffers, &length, dense, loop.data)
        copy(arrays[1] + done * steps[1], steps[1], buffers[1], loop.size, length, loop.size)
        done += length


cdef inline void copy(
    char *target, cnp.npy_intp step, char *source, cnp.npy_intp source_step, cnp.npy_intp count,
    cnp.npy_intp size,
) noexcept nogil:
    cdef cnp.npy_intp i
    if step == source_step == size:
        memcpy(target, source, count * size)
        return
    for i in range(count):
        if size == 4:
            memcpy(target + i * step, source + i * source_step, 4)
        else:
            memcpy(target + i * step, source + i * source_step, 8)
