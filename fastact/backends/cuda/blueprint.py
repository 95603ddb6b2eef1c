"""What a kernel is compiled for."""

from typing import Literal, NamedTuple

from fastact.backends.cuda.views import SIZES
from fastact.expr.formats import FLOAT32, FLOAT64, ROUGH_FLOAT32, Format

FORMATS = {
    "float64": FLOAT64,
    "float32": FLOAT32,
    "float16": ROUGH_FLOAT32,
    "bfloat16": ROUGH_FLOAT32,
}

# The fewer registers a thread takes, the more threads there are to keep memory busy. Left to
# itself, ptxas gives gelu 160.
FEW_REGISTERS, MANY_REGISTERS = 64, 128


def held_registers(format: Format, arrays: int, width: int) -> int:
    """What it takes to hold one packet from pass to pass. A lone element's address counts too."""
    return format.bits // 32 * min(arrays, 2) * max(width, 2)


class Access(NamedTuple):
    """How a thread reaches an operand's elements in one packet."""

    type: str
    way: Literal["by value", "packed", "repeated", "strided"]

    @property
    def size(self) -> int:
        return SIZES[self.type]


class Blueprint(NamedTuple):
    """Each row is shared by a group of threads. An element-wise call is one long row.

    A packet is `width` neighbours in memory. They belong to one row, or if `across`, each to its
    own. The threads of a group take turns at the row's packets.
    """

    given: tuple[str, ...]
    operands: tuple[Access, ...]
    width: int
    packets: int
    """For each thread, at a time."""
    group: int
    threads: int
    """In a block. A larger group takes a cluster of blocks."""
    across: bool
    anchor: int | None
    """If rows start or end inside a packet, the operand whose alignment the packets follow. The
    elements before and after them are taken singly."""
    between_axes: int
    within_axes: int
    index_bits: int
    sweep: int | None
    """None if a group holds its row in registers through every pass. Otherwise the one pass that
    this kernel runs, on a piece of each row, with the totals of each piece in scratch memory."""

    @property
    def format(self) -> Format:
        return FORMATS[self.operands[-1].type]

    @property
    def cluster(self) -> int:
        return max(self.group // self.threads, 1)

    def registers(self, has_rows: bool) -> int:
        """The most that a thread may use. Half are left for the arithmetic."""
        arrays = sum(access.way != "by value" for access in self.operands[: len(self.given)])
        held = self.packets * held_registers(self.format, arrays, self.width)
        if self.format.bits == 64:
            return MANY_REGISTERS if has_rows else 80
        has_many_addresses = self.across or (self.anchor is not None and arrays > 2)
        return MANY_REGISTERS if has_many_addresses or 2 * held > FEW_REGISTERS else FEW_REGISTERS
