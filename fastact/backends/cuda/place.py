"""A thread's place in the work: which row it is on, and where its packets are."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llvmlite import ir

from fastact.backends.cuda.blueprint import Access, Blueprint
from fastact.backends.cuda.course import Course
from fastact.backends.cuda.groups import Group
from fastact.backends.cuda.packets import Operand
from fastact.backends.cuda.scalars import Scalars
from fastact.backends.cuda.views import PACKET_BYTES
from fastact.backends.llvm.emitter import Values


class Packet(NamedTuple):
    exists: ir.Value
    operands: list[Operand]
    offsets: list[ir.Value]
    values: Values
    """What has been loaded or computed for it so far."""


class Place:
    def __init__(
        self,
        scalars: Scalars,
        blueprint: Blueprint,
        addresses: Sequence[ir.Value],
        integers: Iterator[ir.Value],
    ) -> None:
        self._scalars, self._blueprint, self._addresses = scalars, blueprint, addresses
        builder, index = scalars.builder, ir.IntType(blueprint.index_bits)
        self.between = Course(scalars, integers, blueprint.between_axes, len(addresses))
        self.within = Course(scalars, integers, blueprint.within_axes, len(addresses))
        self.group = Group(scalars, blueprint)
        self.member, self.row = builder.zext(self.group.member, index), self.group.row(index)
        self.row_exists, self.row_offsets = (
            self.between.locate(self.row)
            if scalars.has_rows
            else (ir.IntType(1)(1), [index(0)] * len(addresses))
        )
        if (anchor := blueprint.anchor) is not None:
            start = builder.add(builder.trunc(addresses[anchor], index), self.row_offsets[anchor])
            gap = builder.urem(builder.neg(start), index(PACKET_BYTES))
            self._head = builder.udiv(gap, index(blueprint.operands[anchor].size))
            self._elements = self.within
            self.within = self.within.in_packets(self._head, blueprint.width)
        packed = self.between if blueprint.across else self.within
        self.operands = self._operands(blueprint.operands, blueprint.width, packed)

    def packets(self, first: ir.Value) -> list[Packet]:
        """The thread's, of those that its group takes at a time."""
        places = self._turns(self._blueprint.packets)
        add = self._scalars.builder.add
        return [self._packet(self.within, add(first, place), self.operands) for place in places]

    def ends(self) -> list[Packet]:
        """The thread's, of the elements that are in no whole packet."""
        builder, blueprint = self._scalars.builder, self._blueprint
        if blueprint.anchor is None:
            return []
        singly = [a._replace(way="strided") if a.way == "packed" else a for a in blueprint.operands]
        operands, found = self._operands(singly, 1, self._elements), []
        middle = builder.mul(self.within.count, self.member.type(blueprint.width))
        for place in self._turns(-(-2 * (blueprint.width - 1) // blueprint.group)):
            is_head = builder.icmp_signed("<", place, self._head)
            element = builder.select(is_head, place, builder.add(place, middle))
            found.append(self._packet(self._elements, element, operands))
        return found

    def _turns(self, count: int) -> Iterator[ir.Value]:
        for turn in range(count):
            before = self.member.type(turn * self._blueprint.group)
            yield self._scalars.builder.add(self.member, before)

    def _packet(self, course: Course, place: ir.Value, operands: list[Operand]) -> Packet:
        exists, offsets = course.locate(place)
        offsets = list(map(self._scalars.builder.add, offsets, self.row_offsets))
        return Packet(exists, operands, offsets, {})

    def _operands(self, accesses: Sequence[Access], width: int, course: Course) -> list[Operand]:
        # Only the last ramp can be out of range: it is the label to ignore, if there is one.
        addresses = self._addresses
        ramps = [addresses[i] for i, access in enumerate(accesses) if access.type == "ramp"]
        marked = ramps[-1] if ramps else None
        return [
            Operand(self._scalars, access, addresses[i], width, course.first_stride(i), marked)
            for i, access in enumerate(accesses)
        ]
