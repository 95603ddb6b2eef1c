"""Hold the script of a program, for as long as its kernel lives."""

from fastact.backends.cython.blocks cimport run
from fastact.backends.cython.lines cimport Convert
from fastact.backends.cython.script cimport (
    BUFFER_BYTES, MOST, MOST_BLOCK_BYTES, MOST_SLOTS, Kind, Link, Links, Loop, Script, Step, Steps, Sweep
)
from fastact.backends.cython.totals cimport SPAN_BYTES, Take

cdef dict HALVES = {None: 0, "float16": ord("f"), "bfloat16": ord("V")}


cdef class Runner:
    look_up_steps = 0  # as its conversions are loops of their own

    cdef Script script
    cdef list memory

    def __init__(self, size, across, sweeps, take, widen, narrow):
        self.memory = []
        cdef Sweep *sweep = <Sweep *>self.allocate(len(sweeps) * sizeof(Sweep))
        slots = max([given["slots"] for given in sweeps])
        if slots > MOST_SLOTS:
            raise ValueError(f"the formula holds {slots} values at once, but may hold {MOST_SLOTS}")
        block_bytes = min(BUFFER_BYTES // slots, MOST_BLOCK_BYTES)
        block_bytes -= block_bytes % (SPAN_BYTES if block_bytes >= SPAN_BYTES else 64)
        self.script = Script(
            size, slots, block_bytes, across,
            <Take><size_t>take, <Convert><size_t>widen, <Convert><size_t>narrow, sweep,
        )
        for given in sweeps:
            sweep[0] = Sweep(
                links(given["totals"], Kind.REMAINDER),
                self.steps(given["row_steps"]),
                links(given["spreads"], Kind.SINGLE),
                links(given["loads"], Kind.MASK),
                self.steps(given["steps"]),
                links(given["stores"], Kind.PLAIN),
                links(given["terms"], Kind.MAXIMUM),
            )
            sweep += 1

    cdef char *allocate(self, size) except NULL:
        self.memory.append(bytearray(size + 1))
        return self.memory[len(self.memory) - 1]

    cdef Steps steps(self, list given) except *:
        cdef Steps made = Steps(len(given), <Step *>self.allocate(len(given) * sizeof(Step)))
        for i, (address, slots, number, constant, scaled_by) in enumerate(given):
            assert len(slots) <= MOST
            made.each[i].loop, made.each[i].count = <Loop><size_t>address, len(slots)
            made.each[i].number, made.each[i].constant = number, constant
            made.each[i].scaled_by = scaled_by
            for j, slot in enumerate(slots):
                made.each[i].slots[j] = slot
        return made

    @property
    def address(self):
        return <size_t>run

    @property
    def context(self):
        return <size_t>&self.script


cdef Links links(list given, Kind special) except *:
    cdef Links made
    assert len(given) <= MOST
    made.count = len(given)
    for i, (slot, other, is_special, *half) in enumerate(given):
        made.each[i] = Link(slot, other, special if is_special else Kind.PLAIN, HALVES[half[0]] if half else 0)
    return made
