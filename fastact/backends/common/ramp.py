"""Integers that count through a shape."""

import math
from typing import Any, NamedTuple

import numpy as np


class Ramp(NamedTuple):
    """start, start + 1 and so on, in C order. A GPU works them out, with no array."""

    start: int
    shape: tuple[int, ...] = ()

    @property
    def steps(self) -> tuple[int, ...]:
        return tuple(math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))

    def array(self, dtype: Any) -> np.ndarray:
        stop = self.start + math.prod(self.shape)
        return np.arange(self.start, stop, dtype=dtype).reshape(self.shape)
