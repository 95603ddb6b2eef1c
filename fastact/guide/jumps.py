"""Find where a function jumps."""

from collections.abc import Callable
from typing import Any

import numpy as np


@np.errstate(all="ignore")
def jumps(function: Callable[[Any], Any], grid: Any) -> tuple[Any, Any]:
    """The points just before and just after each. Between two of the grid's it finds one."""
    low, high = grid[:-1], grid[1:]
    for _ in range(80):
        middle = low + (high - low) / 2
        at_low, at_middle, at_high = map(function, (low, middle, high))
        is_lower = abs(at_middle - at_low) >= abs(at_high - at_middle)
        low, high = np.where(is_lower, low, middle), np.where(is_lower, middle, high)
    before, after = function(low), function(high)
    is_jump = abs(after - before) > 1e-6 * np.maximum(abs(before), 1)
    return low[is_jump], high[is_jump]
