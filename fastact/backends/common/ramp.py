"""Integers that count through a shape."""

import math
from typing import NamedTuple


class Ramp(NamedTuple):
    """start, start + 1 and so on, in C order. A GPU works them out, with no array."""

    start: int
    shape: tuple[int, ...] = ()

    @property
    def steps(self) -> tuple[int, ...]:
        return tuple(math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))
