"""A program's kernel, and the choice of threads and of a table for each job that it runs."""

cimport cython

from fastact.backends.common.binder cimport result_item
from fastact.backends.cpu.kernel cimport MAX_PASSES, Pass, Routine, Transposer
from fastact.backends.cpu.orientation cimport orient
from fastact.backends.cpu.plan cimport cut_into_tiles
from fastact.backends.cpu.walk cimport GIL_FREE_SIZE, walk

from fastact.backends import selection
from fastact.backends.cpu.threads import allowed as allowed_threads

cdef enum:
    STEPS_PER_ACCESS = 6


# Hidden from the collector, which would give up the code before a finalizer has made its last call.
@cython.no_gc
@cython.final
cdef class Compiled:
    def __init__(self, program, across, halves):
        """`halves` names the type of each operand that is stored in one."""
        assert len(program.passes) <= MAX_PASSES
        compiler = selection.compiler()
        converted = {index: half for index, half in halves.items() if compiler.converts(half)}
        self.code = compiler.compile_kernel(program, across, converted)
        self.kernel.halves = sum([1 << operand for operand in converted])
        self.kernel.run = <Routine><size_t>self.code.address
        transposer, self.kernel.transposed_size = getattr(self.code, "transposer", (0, 0))
        self.kernel.transposer = <Transposer><size_t>transposer
        self.kernel.context = <void *><size_t>self.code.context
        self.kernel.reductions = len(program.reductions)
        self.kernel.narrow_totals = sum([1 << slot for slot in getattr(self.code, "narrow_totals", ())])
        self.kernel.writes_uncached = getattr(self.code, "writes_uncached", False)
        self.kernel.streams_from = getattr(self.code, "streams_from", 0)
        self.kernel.is_light = program.is_light
        self.kernel.pass_count = len(program.passes)
        for index, sweep in enumerate(program.passes):
            reads = sum([1 << operand for operand in sweep.loads.values()])
            writes = sum([1 << operand for operand in sweep.stores])
            self.kernel.passes[index] = Pass(reads, writes, bool(sweep.reductions), sweep.once_per_row)
            steps = sweep.steps + STEPS_PER_ACCESS * (len(sweep.loads) + len(sweep.stores))
            self.kernel.cost += 0 if sweep.once_per_row else steps * program.format.bits // 8

        self.number_count = len(program.numbers)
        if halves and fits_a_table(program):  # converting in stages takes longer than any look-up
            is_long = program.passes[0].steps >= self.code.look_up_steps
            self.is_slower_than_a_table = is_long or not converted

    cdef int run(self, Job *job, Plan *plan, double *numbers, Py_ssize_t size) except -1:
        cdef Kernel *kernel = &self.kernel
        cdef Table table
        # A smaller call would spend its time bringing the table into the cache.
        if self.is_slower_than_a_table and size >= GIL_FREE_SIZE:
            table = table_for(self, job, numbers, size)
            if table.is_full:
                kernel = &table.kernel
        return run_kernel(kernel, job, plan, numbers, size)


cdef bint fits_a_table(program):
    outputs = program.passes[0].stores  # which are numbered after the inputs
    return not program.reductions and min(outputs) == 1 and len(outputs) <= 2


cdef Table table_for(Compiled self, Job *job, double *numbers, Py_ssize_t size):
    cdef Table table = self.table
    cdef Job filling
    cdef Plan plan
    cdef bytes given = (<char *>numbers)[: self.number_count * sizeof(double)]  # so -0 is not 0
    if table is None or table.numbers != given:
        table = self.table = Table(given, job.operand_count - 1)
    if table.falls_due(size):
        filling = job[0]
        table.prepare_filling(&filling)
        orient(&filling, &plan)
        run_kernel(&self.kernel, &filling, &plan, numbers, filling.axes[0].length)
        table.is_full = True
    return table


cdef inline int run_kernel(
    Kernel *kernel, Job *job, Plan *plan, double *numbers, Py_ssize_t size
) except -1:
    cdef int index
    for index in range(job.operand_count if kernel.halves else 0):
        if kernel.halves >> index & 1:
            job.operands[index].wanted = result_item(job.operands[index].item)
    cut_into_tiles(job, plan, kernel)
    cdef double worth = threads_worth(kernel, size)
    cdef int threads = <int>min(worth, <double>allowed_threads()) if worth >= 2 else 1
    return walk(job, plan, kernel, numbers, size, threads)
