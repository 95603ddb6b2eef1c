"""A kernel's view of its one argument: `Tile`, in backends/cpu/kernel.pxd."""

from collections.abc import Mapping
from typing import NamedTuple

from llvmlite import ir
from numba.core import cgutils

from fastact.backends.llvm.emitter import I8, I32

_SIZE, _BYTES = cgutils.intp_t, I8.as_pointer()
_FIELDS = {
    "sweep": _SIZE,
    "lines": _SIZE,
    "columns": _SIZE,
    "resumes": _SIZE,
    "streams": _SIZE,
    "uncached": _SIZE,
    "numbers": ir.DoubleType().as_pointer(),
    "totals": _BYTES,
    "running": _BYTES,
    "merging": _BYTES,
    "totals_stride": _SIZE,
    "upcoming": ir.ArrayType(_BYTES, 2),
    "operands": ir.ArrayType(ir.LiteralStructType([_BYTES, _SIZE, _SIZE]), 0),
}


class Operand(NamedTuple):
    data: ir.Value
    line_stride: ir.Value
    repeats: ir.Value
    half: str | None

    def line(self, builder: ir.IRBuilder, line: ir.Value, element: ir.Type) -> ir.Value:
        start = builder.gep(self.data, [builder.mul(line, self.line_stride)])
        return builder.bitcast(start, element.as_pointer())


class Tile:
    def __init__(self, builder: ir.IRBuilder, address: ir.Value, halves: Mapping[int, str]) -> None:
        self._builder, self._halves = builder, halves
        self._tile = builder.bitcast(address, ir.LiteralStructType(_FIELDS.values()).as_pointer())
        self.sweep = self._field("sweep")
        self.lines = self._field("lines")
        self.columns = self._field("columns")
        self.resumes = cgutils.is_true(builder, self._field("resumes"))
        self.streams = cgutils.is_true(builder, self._field("streams"))
        self.uncached = cgutils.is_true(builder, self._field("uncached"))
        self.totals, self.running = self._field("totals"), self._field("running")
        self.merging, self._totals_stride = self._field("merging"), self._field("totals_stride")
        self.upcoming = [self._field("upcoming", index) for index in range(2)]

    def _field(self, name: str, *within: int) -> ir.Value:
        path = [I32(index) for index in (0, list(_FIELDS).index(name), *within)]
        return self._builder.load(self._builder.gep(self._tile, path))

    def operand(self, index: int) -> Operand:
        data, line_stride, column_stride = (self._field("operands", index, i) for i in range(3))
        repeats = cgutils.is_null(self._builder, column_stride)
        return Operand(data, line_stride, repeats, self._halves.get(index))

    def number(self, index: int, scalar: ir.Type) -> ir.Value:
        builder = self._builder
        return builder.fptrunc(
            builder.load(builder.gep(self._field("numbers"), [I32(index)])), scalar
        )

    def total(
        self, place: ir.Value, slot: int, part: int, row: ir.Value, vector: ir.VectorType
    ) -> ir.Value:
        """A pointer to one part of a reduction's totals in this place, from this row on."""
        builder = self._builder
        start = builder.gep(place, [builder.mul(self._totals_stride, _SIZE(2 * slot + part))])
        first = builder.gep(builder.bitcast(start, vector.element.as_pointer()), [row])
        return builder.bitcast(first, vector.as_pointer())
