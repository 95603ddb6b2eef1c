"""The driver calls that every launch makes. From Python they cost as much as the launch itself."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport calloc, free

from fastact.backends.common.job cimport MAX_NUMBERS, MAX_OPERANDS

import numpy as np

from fastact.backends.cuda import driver

ctypedef int (*PushContext)(void *) noexcept nogil
ctypedef int (*PopContext)(void **) noexcept nogil
ctypedef int (*LaunchKernel)(
    void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
    void *, void **, void **,
) noexcept nogil

cdef enum:
    MOST_ARGUMENTS = 1024  # which 64 axes of 8 operands stay under


cdef union Argument:
    uint64_t address
    float single
    double wide
    int32_t short_index
    int64_t index


@cython.final
cdef class Context:
    """Between `push` and `pop`, this device is current in the thread."""

    cdef void *handle
    cdef PushContext push_context
    cdef PopContext pop_context

    def __init__(self, int device):
        self.handle = <void *><size_t>driver.primary_context(device)
        self.push_context = <PushContext><size_t>driver.address_of("cuCtxPushCurrent")
        self.pop_context = <PopContext><size_t>driver.address_of("cuCtxPopCurrent")

    def push(self):
        check(self.push_context(self.handle))

    def pop(self):
        cdef void *popped
        check(self.pop_context(&popped))


@cython.final
cdef class Launcher:
    """A loaded kernel, with every argument but the addresses and the numbers."""

    cdef LaunchKernel launch_kernel
    cdef void *kernel
    cdef unsigned blocks, pieces, threads, by_value
    cdef bint is_wide
    cdef int64_t offsets[MAX_OPERANDS]
    cdef Argument *integers
    cdef int integer_count

    def __init__(self, size_t kernel, launch):
        blueprint = launch.blueprint
        self.launch_kernel = <LaunchKernel><size_t>driver.address_of("cuLaunchKernel")
        self.kernel, self.is_wide = <void *>kernel, blueprint.format.bits == 64
        (self.blocks, self.pieces), self.threads = launch.grid, blueprint.threads
        for index, access in enumerate(blueprint.operands):
            self.by_value |= (access.way == "by value") << index
            self.offsets[index] = launch.offsets[index]
        self.integer_count = len(launch.integers)
        assert MAX_OPERANDS + 1 + MAX_NUMBERS + self.integer_count <= MOST_ARGUMENTS
        self.integers = <Argument *>calloc(self.integer_count, sizeof(Argument))
        if not self.integers:
            raise MemoryError
        for index, integer in enumerate(launch.integers):
            if blueprint.index_bits == 64:
                self.integers[index].index = integer
            else:
                self.integers[index].short_index = integer

    def __dealloc__(self):
        free(self.integers)

    def __call__(self, size_t stream, list operands, uint64_t scratch, tuple numbers):
        cdef Argument values[MAX_OPERANDS + 1 + MAX_NUMBERS]
        cdef void *arguments[MOST_ARGUMENTS]
        cdef int index, count = len(operands), status
        for index in range(count):
            if self.by_value >> index & 1:
                values[index] = self.real(operands[index])
            else:
                values[index].address = <uint64_t>operands[index] + self.offsets[index]
        values[count].address = scratch
        for number in numbers:
            count += 1
            values[count] = self.real(number)
        for index in range(count + 1):
            arguments[index] = &values[index]
        for index in range(self.integer_count):
            arguments[count + 1 + index] = &self.integers[index]
        with nogil:  # it waits if the driver's queue is full
            status = self.launch_kernel(
                self.kernel, self.blocks, self.pieces, 1, self.threads, 1, 1, 0,
                <void *>stream, arguments, NULL,
            )
        check(status)

    cdef Argument real(self, number) except *:
        cdef Argument argument
        if self.is_wide:
            argument.wide = number
        else:  # by way of a double, an integer would round twice
            argument.single = np.float32(number) if isinstance(number, np.integer) else number
        return argument


cdef inline int check(int status) except -1:
    if status:
        raise driver.error(status)
    return 0
