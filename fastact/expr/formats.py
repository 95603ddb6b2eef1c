"""The floating-point formats that formulas compute in."""

import math
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    """An IEEE binary format."""

    name: str
    bits: int
    precision: int
    max_exponent: int
    rough: bool = False
    """Whether results will be rounded to a half type, so that a few ULP do not matter."""

    @property
    def min_exponent(self) -> int:
        """The exponent of the smallest normal number."""
        return 1 - self.max_exponent

    @property
    def largest(self) -> float:
        """If rough, it leaves room for an approximate division, and is above every half."""
        return math.ldexp(2 - 2.0 ** (-15 if self.rough else 1 - self.precision), self.max_exponent)

    @property
    def rounder(self) -> float:
        """Adding this rounds a small number to an integer, and leaves it in the low bits."""
        return 1.5 * 2.0 ** (self.precision - 1)

    @property
    def pedestal(self) -> float:
        """A tiny normal number, added to a result that may be subnormal and then taken off.

        Many CPUs are slow to make a subnormal product or quotient, but not a difference.
        """
        return 1.5 * 2.0**self.min_exponent

    @property
    def lift(self) -> int:
        """So many doublings make a normal number of all that a modest factor can keep above 0."""
        return 2 * self.precision + 1

    def split(self, constant: Fraction, spare_bits: int = 0) -> tuple[float, float]:
        """Write a constant as high + low, where the last `spare_bits` bits of high are zero."""
        unit = Fraction(2) ** (math.frexp(constant)[1] - self.precision + spare_bits)
        high = round(constant / unit) * unit
        return float(high), float(constant - high)


FLOAT32 = Format("float32", bits=32, precision=24, max_exponent=127)
FLOAT64 = Format("float64", bits=64, precision=53, max_exponent=1023)
ROUGH_FLOAT32 = FLOAT32._replace(rough=True)
