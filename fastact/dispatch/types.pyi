"""What a type checker needs to follow array types through a call."""

from typing import Any, Protocol, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

class DeviceArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...

# An input whose type the result keeps.
Floats = TypeVar("Floats", bound=NDArray[np.floating[Any]] | np.floating[Any] | DeviceArray)

type Operand = ArrayLike | DeviceArray
# A scalar that gives float64.
type Scalar = float | np.integer[Any] | np.bool_
type Doubles = NDArray[np.float64]
type Axis = int | tuple[int, ...] | None

class RowOptions(TypedDict, total=False):
    scale: float
    bias: Operand | None
    where: Operand | None
    out: NDArray[Any] | DeviceArray | None
