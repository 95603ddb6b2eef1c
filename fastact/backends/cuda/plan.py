"""Choose the kernels for a call, and the shape of their work."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fastact.backends.cuda.blueprint import MANY_REGISTERS, Access, Blueprint, held_registers
from fastact.backends.cuda.course import Axis, describe, places
from fastact.backends.cuda.views import PACKET_BYTES, SIZES, Layout
from fastact.expr.program import Program

ELEMENTWISE_THREADS, THREADS, MOST_THREADS = 128, 256, 512
PACKETS = 4  # for each thread of a row, so that the merges between threads cost little
SHORTEST_ODD_ROW = 8  # packets, below which a row is not worth taking apart from its ends
SHARED_BYTES = 48 << 10
BUSY_BLOCKS = 1024  # about as many as an H100 runs at once
SMALL_CALL = 1 << 16  # elements, below which a second launch costs more than wide accesses save


class Launch(NamedTuple):
    blueprint: Blueprint
    grid: tuple[int, int]
    offsets: Sequence[int]
    """To add to each operand's address."""
    integers: tuple[int, ...]
    scratch_length: int


class Shape(NamedTuple):
    """As in `Blueprint`."""

    group: int
    packets: int
    threads: int


class Work(NamedTuple):
    """A call, with its axes in the order of memory."""

    program: Program
    given: tuple[str, ...]
    layouts: Sequence[Layout]
    offsets: Sequence[int]
    between: list[Axis]
    within: list[Axis]
    across: bool
    cluster: int
    """The most blocks that the device lets share a row."""

    @classmethod
    def of(
        cls,
        program: Program,
        given: tuple[str, ...],
        layouts: Sequence[Layout],
        offsets: Sequence[int],
        axes: Sequence[tuple[int, bool, list[int]]],
        cluster: int,
    ) -> "Work":
        """From axes as `Outliner` gives them."""
        between: list[Axis] = []
        within: list[Axis] = []
        for length, in_row, strides in axes:
            (within if in_row or not program.reductions else between).append(Axis(length, strides))
        across = bool(between) and not axes[0][1]
        within = within or [Axis(1, [0] * len(layouts))]
        return cls(program, given, layouts, offsets, between, within, across, cluster)

    @property
    def packed_axis(self) -> Axis:
        return (self.between if self.across else self.within)[0]

    def with_packed_axis(self, axis: Axis) -> "Work":
        if self.across:
            return self._replace(between=[axis, *self.between[1:]])
        return self._replace(within=[axis, *self.within[1:]])


def plan(work: Work) -> list[Launch]:
    """The launches of a call, in order."""
    if not places(work.between) or not (
        places(work.within) or work.program.passes[-1].once_per_row
    ):
        return []
    size = SIZES[work.layouts[-1].type]
    width = PACKET_BYTES // size
    stores = (i for sweep in work.program.passes if not sweep.once_per_row for i in sweep.stores)
    anchor, (length, strides) = next(stores, 0), work.packed_axis
    is_packed = _access(work, anchor, width).way == "packed" and _has_room(work, width)
    if is_packed and length % width == 0:
        return _launches(work, width)
    if work.program.reductions:
        is_plain = len(work.within) == 1 and not work.across and length >= SHORTEST_ODD_ROW * width
        if is_plain and strides[anchor] == SIZES[work.layouts[anchor].type] == size:
            return _launches(work, width, anchor)
        return _launches(work, 1)
    if not is_packed or length < width or places(work.within) < SMALL_CALL:
        return _launches(work, 1)
    # The odd end gets a launch of its own, which spares every other thread a test.
    whole = length - length % width
    past = [offset + whole * stride for offset, stride in zip(work.offsets, strides, strict=True)]
    end = work.with_packed_axis(Axis(length - whole, strides))._replace(offsets=past)
    return _launches(work.with_packed_axis(Axis(whole, strides)), width) + _launches(end, 1)


def _has_room(work: Work, width: int) -> bool:
    """Across rows, each thread brings the totals of a whole packet of rows to shared memory."""
    parts = sum(1 if node.op == "row_max" else 2 for node in work.program.reductions)
    return (
        not work.across or parts * width * THREADS * work.program.format.bits // 8 <= SHARED_BYTES
    )


def _access(work: Work, operand: int, width: int, anchor: int | None = None) -> Access:
    layout, stride = work.layouts[operand], work.packed_axis.strides[operand]
    size = SIZES[layout.type]
    if layout.misalignment is None:
        return Access(layout.type, "by value")
    if width > 1 and stride == 0:
        return Access(layout.type, "repeated")
    phases = _phases(work, operand)
    if anchor is not None:
        phases = [own - other for own, other in zip(phases, _phases(work, anchor), strict=True)]
    aligned = math.gcd(*phases) % min(width, PACKET_BYTES // size) == 0
    return Access(layout.type, "packed" if width > 1 and aligned and stride == size else "strided")


def _phases(work: Work, operand: int) -> list[int]:
    """In items: how far past alignment the operand starts, and its steps from line to line."""
    layout, axes = work.layouts[operand], work.between + work.within
    start = (layout.misalignment or 0) + work.offsets[operand]
    steps = (axis.strides[operand] for axis in axes if axis is not work.packed_axis)
    return [distance // SIZES[layout.type] for distance in (start, *steps)]


def _launches(work: Work, width: int, anchor: int | None = None) -> list[Launch]:
    operands = tuple(_access(work, i, width, anchor) for i in range(len(work.layouts)))
    elements, (length, strides) = work.within, work.packed_axis
    work = work.with_packed_axis(Axis(length // width, [stride * width for stride in strides]))
    rows, length, passes = places(work.between), places(work.within), work.program.passes

    pieces, piece_length, scratch_length = 1, 0, 0
    sweeps: Sequence[int | None] = [None]
    if not work.program.reductions:
        group = threads = ELEMENTWISE_THREADS
        packets = 2 if width > 1 else 4
        blocks = _covering(length, group * packets)
    else:
        holding = _holding(work, width)
        group, packets, threads = holding or _streaming(work)
        blocks = _covering(rows * group, threads)
        if not holding:
            sweeps, steps = range(len(passes)), max(_covering(length, group * packets), 1)
            # Every piece merges the totals of all, so there must be few beside their length.
            pieces = max(min(BUSY_BLOCKS // blocks, math.isqrt(length) // 2), 1)
            steps_each = _covering(steps, pieces)
            pieces, piece_length = _covering(steps, steps_each), steps_each * group * packets
            scratch_length = pieces * rows * width * 2 * len(work.program.reductions)

    # Only the kernel can tell how many whole packets a row with odd ends has.
    within = work.within if anchor is None else elements
    axes = work.between + within
    reach = max(
        sum(max(a.length, 1) * abs(a.strides[i]) for a in axes) for i in range(len(operands))
    )
    # Half the range is left for the places past the end that idle threads count.
    bits = 32 if max(reach, 2 * rows, 2 * places(within), 8 * scratch_length) < 2**31 else 64
    integers = (*describe(work.between, bits), *describe(within, bits), pieces, piece_length)
    shape = (width, packets, group, threads, work.across, anchor)
    return [
        Launch(
            Blueprint(work.given, operands, *shape, len(work.between), len(within), bits, sweep),
            (blocks, 1 if sweep is None or passes[sweep].once_per_row else pieces),
            work.offsets,
            integers,
            scratch_length,
        )
        for sweep in sweeps
    ]


def _holding(work: Work, width: int) -> Shape | None:
    """The shape that holds a row in registers, if any does."""
    length = places(work.within)
    arrays = sum(layout.misalignment is not None for layout in work.layouts[: len(work.given)])
    each = held_registers(work.program.format, arrays, width)
    most = MANY_REGISTERS // 2 // each
    usual = most // 2  # which lets twice as many threads run
    if work.across and arrays > 2:
        usual //= 2
    if work.across or work.program.format.bits == 64:  # these need the rest for their totals
        most = usual
    # Across rows, eight neighbouring threads at least must read one run of memory.
    largest = THREADS // 8 if work.across else MOST_THREADS
    group = min(_power_of_two(_covering(length, min(PACKETS, usual))), largest)
    threads = max(group, THREADS)
    if length > group * most and not work.across:  # only a cluster of blocks can hold it
        group = min(_power_of_two(_covering(length, usual)), work.cluster * MOST_THREADS)
        threads = max(group // work.cluster, THREADS)
    packets = _covering(length, group)
    # Past PACKETS, only 6, 8, 12, 16 and so on are used, so that few row lengths need a new kernel.
    packets += -packets % (_power_of_two(packets) // 4 or 1)
    return Shape(group, packets, threads) if 0 < packets <= most else None


def _streaming(work: Work) -> Shape:
    side_by_side = min(_power_of_two(places(work.between)), 16) if work.across else 1
    return Shape(THREADS // side_by_side if places(work.within) else 1, 2, THREADS)


def _covering(count: int, size: int) -> int:
    return -(-count // size)


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()
