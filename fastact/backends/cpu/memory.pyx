"""Allocate large results on page boundaries, and reuse the memory of recent ones.

glibc gives a freed pair of equal arrays back to the system, so a loop over `value_and_grad` would
fault every page in again: 2.6 ns per element, against 0.1 for the work. This is a NumPy memory
handler, so the results own their data as any array does.
"""

from cpython.contextvars cimport PyContext_Copy, PyContext_Enter, PyContext_Exit
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.ref cimport Py_INCREF, PyObject
from libc.string cimport memcpy, memmove, memset, strcpy

from fastact.backends.common.numpy_api cimport PyArray_NewFromDescr, PyArray_Type

from contextvars import Context

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyDataMemAllocator:
        void *ctx
        void *(*malloc)(void *, size_t) noexcept
        void *(*calloc)(void *, size_t, size_t) noexcept
        void *(*realloc)(void *, void *, size_t) noexcept
        void (*free)(void *, void *, size_t) noexcept

    ctypedef struct PyDataMem_Handler:
        char name[127]
        unsigned char version
        PyDataMemAllocator allocator

    PyObject *PyDataMem_DefaultHandler
    object PyDataMem_GetHandler()
    object PyDataMem_SetHandler(object)

cdef enum:
    # A result that starts just past its input, within their pages, makes loads wait for stores.
    # That costs up to 50%, and it is where malloc would put it.
    ALIGNMENT = 4096
    SLACK = ALIGNMENT + 64  # with room for the header
    SMALLEST_BYTES = 1 << 15  # below this, the slack would be a large share
    KEPT_BYTES = 1 << 26  # as much as glibc itself may hold back
    KEPT_BLOCKS = 8


# Stands just before an array's data.
cdef struct Header:
    void *allocation
    size_t size


cdef PyDataMemAllocator *numpy_allocator = &(
    <PyDataMem_Handler *>PyCapsule_GetPointer(<object>PyDataMem_DefaultHandler, "mem_handler")
).allocator

# Oldest first. NumPy holds the GIL whenever it allocates or frees an array's data.
cdef Header *kept[KEPT_BLOCKS]
cdef int kept_count = 0
cdef size_t kept_bytes = 0


cdef Header *take(int index) noexcept:
    global kept_count, kept_bytes
    cdef Header *block = kept[index]
    kept_count -= 1
    kept_bytes -= block.size
    memmove(&kept[index], &kept[index + 1], (kept_count - index) * sizeof(Header *))
    return block


cdef void discard(Header *block) noexcept:
    numpy_allocator.free(numpy_allocator.ctx, block.allocation, block.size + SLACK)


cdef void *allocate(void *context, size_t size) noexcept:
    cdef int index
    for index in reversed(range(kept_count)):
        if kept[index].size == size:
            return take(index) + 1
    allocation = <char *>numpy_allocator.malloc(numpy_allocator.ctx, size + SLACK)
    if not allocation:
        return NULL
    cdef Header *data = <Header *>(allocation + SLACK - (<size_t>allocation + SLACK) % ALIGNMENT)
    (data - 1)[0] = Header(allocation, size)
    return data


cdef void release(void *context, void *data, size_t size) noexcept:
    global kept_count, kept_bytes
    if not data:
        return
    cdef Header *block = <Header *>data - 1
    if block.size > KEPT_BYTES:
        discard(block)
        return
    while kept_count == KEPT_BLOCKS or kept_bytes + block.size > KEPT_BYTES:
        discard(take(0))
    kept[kept_count] = block
    kept_count += 1
    kept_bytes += block.size


cdef void *allocate_zeros(void *context, size_t count, size_t size) noexcept:
    cdef void *data = allocate(context, count * size)
    return memset(data, 0, count * size) if data else NULL


cdef void *resize(void *context, void *data, size_t size) noexcept:
    cdef void *moved = allocate(context, size)
    if moved and data:
        memcpy(moved, data, min(size, (<Header *>data - 1).size))
        release(context, data, 0)
    return moved


cdef PyDataMem_Handler handler
strcpy(handler.name, "fastact")
handler.version = 1
handler.allocator = PyDataMemAllocator(NULL, allocate, allocate_zeros, resize, release)

# NumPy keeps its handler in a context variable. Entering a context is far quicker than setting one.
cdef object own_context = Context()
own_context.run(lambda: PyDataMem_SetHandler(PyCapsule_New(&handler, "mem_handler", NULL)))


cdef cnp.ndarray new_array(int ndim, cnp.npy_intp *shape, cnp.npy_intp *strides, cnp.dtype dtype):
    """Uninitialised. `strides` are those of a dense layout, or NULL for C order."""
    cdef double size = dtype.itemsize
    cdef int axis
    for axis in range(ndim):
        size *= shape[axis]
    # Another handler is the caller's own choice.
    if size < SMALLEST_BYTES or PyDataMem_GetHandler() is not <object>PyDataMem_DefaultHandler:
        return from_the_current_handler(ndim, shape, strides, dtype)
    context = PyContext_Copy(own_context)  # since only one thread at a time may enter it
    PyContext_Enter(context)
    try:
        return from_the_current_handler(ndim, shape, strides, dtype)
    finally:
        PyContext_Exit(context)


cdef inline cnp.ndarray from_the_current_handler(
    int ndim, cnp.npy_intp *shape, cnp.npy_intp *strides, cnp.dtype dtype
):
    Py_INCREF(dtype)  # the array takes this reference
    return PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, shape, strides, NULL, 0, NULL)
