"""A device array, as far as a launch needs to know it."""

import math
from functools import cache
from typing import Any, NamedTuple

PACKET_BYTES = 16  # the widest access

SIZES = {"bool": 1, "bfloat16": 2, "ramp": 1} | {
    f"{kind}{bits}": bits // 8
    for kind, smallest in (("float", 16), ("int", 8), ("uint", 8))
    for bits in (8, 16, 32, 64)
    if bits >= smallest
}
"""The types that kernels read, with their sizes. A ramp has no memory: it holds its addresses."""


class Layout(NamedTuple):
    """All that the choice of kernel depends on."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    type: str
    misalignment: int | None
    """The address modulo PACKET_BYTES, or None for a number that is passed by value."""
    writeable: bool = True

    @property
    def has_memory(self) -> bool:
        return self.misalignment is not None and self.type != "ramp"

    @property
    def dense_bytes(self) -> int:
        return math.prod(self.shape) * SIZES[self.type]


class View(NamedTuple):
    address: Any
    """Or the value of a number."""
    layout: Layout
    device: int | None = None
    """None if it has no memory to tell by."""
    stream: int | None = None
    """The stream whose work must be ordered with ours, if there is one."""


@cache
def _type_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")  # for NumPy's, ">f4" if it is byte-swapped


def type_name(name: str, dtype: Any) -> str:
    if (found := _type_name(dtype)) not in SIZES:
        raise TypeError(
            f"{name} has dtype {found}, but must be float16, bfloat16, float32, float64, "
            "integer or boolean"
        )
    return found
