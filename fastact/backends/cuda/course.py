"""A course numbers the places along some axes. The host describes it, and the kernel follows it."""

import copy
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llvmlite import ir

from fastact.backends.cuda.scalars import Scalars


class Axis(NamedTuple):
    length: int
    strides: Sequence[int]
    """For each operand, in bytes."""


def places(axes: Sequence[Axis]) -> int:
    return math.prod(axis.length for axis in axes)


def describe(axes: Sequence[Axis], bits: int) -> list[int]:
    """The integers that `Course` reads, innermost axis first."""
    integers = [places(axes)]
    for length, strides in axes:
        # A GPU has no integer division. This is Granlund and Montgomery's multiplication.
        shift = max(length - 1, 0).bit_length()
        multiplier = (2 ** (bits + shift) // max(length, 1) + 1) % 2**bits
        signed = multiplier - 2**bits * (multiplier >> (bits - 1))
        integers += [length, signed, shift, *strides]
    return integers


class Course:
    def __init__(
        self, scalars: Scalars, integers: Iterator[ir.Value], axes: int, operands: int
    ) -> None:
        self._scalars, self._builder = scalars, scalars.builder
        self.count = next(integers)
        self._origin = [self.count.type(0)] * operands
        self._axes = [[next(integers) for _ in range(3 + operands)] for _ in range(axes)]

    def first_stride(self, operand: int) -> ir.Value:
        return self._axes[0][3 + operand]

    def in_packets(self, skipped: ir.Value, width: int) -> "Course":
        """For a course along one axis: the whole packets after its first few places."""
        builder, packets, step = self._builder, copy.copy(self), skipped.type(width)
        (axis,) = self._axes
        divisor, strides = axis[:3], axis[3:]
        packets.count = builder.udiv(builder.sub(self.count, skipped), step)
        packets._origin = [builder.mul(skipped, stride) for stride in strides]
        packets._axes = [[*divisor, *(builder.mul(stride, step) for stride in strides)]]
        return packets

    def locate(self, place: ir.Value) -> tuple[ir.Value, list[ir.Value]]:
        """Whether the place exists, and each operand's offset there, or else at the last place.

        So a load needs no branch, and a thread's loads are all in flight at once.
        """
        builder = self._builder
        exists = builder.icmp_signed("<", place, self.count)
        rest = builder.select(exists, place, builder.sub(self.count, place.type(1)))
        offsets = self._origin
        for axis in self._axes:
            length, multiplier, shift, *strides = axis
            index = rest
            if axis is not self._axes[-1]:
                rest = builder.lshr(
                    builder.add(self._scalars.high_product(rest, multiplier), rest), shift
                )
                index = builder.sub(index, builder.mul(rest, length))
            steps = (builder.mul(index, stride) for stride in strides)
            offsets = list(map(builder.add, offsets, steps))
        return exists, offsets
