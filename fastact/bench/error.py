"""The error of a float32 result, against fastact's float64."""

from typing import Any

import numpy as np

from fastact.bench.cases import Case

GELU_SLOPE_ROOT = -0.752


def last_result(results: Any) -> Any:
    """The value, or the derivative where the call gave one."""
    return np.asarray(results[-1] if isinstance(results, tuple | list) else results)


def worst_ulps(case: Case, results: Any) -> float:
    x, *rest = (array.astype(np.float64) for array in case.arrays())
    exact = last_result(case.on(x, *rest)())
    size = abs(exact)
    if case.call != "value" and case.function.startswith("gelu"):
        size = np.maximum(size, (abs(x - GELU_SLOPE_ROOT) <= 1) / 8)
    return float(np.max(abs(last_result(results) - exact) / np.spacing(size.astype(case.dtype))))
