"""The error of a float32 result, against fastact's float64."""

from typing import Any

import numpy as np

from fastact.bench.cases import Case

GELU_SLOPE_ROOT = -0.752


def last_result(results: Any) -> Any:
    """The value, or the derivative where the call gave one."""
    return np.asarray(results[-1] if isinstance(results, tuple | list) else results)


def ulps(got: Any, exact: Any, x: Any, is_gelu_slope: bool) -> Any:
    """Each error. Near its root, gelu's slope is measured against 1/8."""
    rounded = exact.astype(np.float32)
    floor = np.float32(0.125) * (abs(x - GELU_SLOPE_ROOT) <= 1) if is_gelu_slope else 0
    size = np.minimum(np.maximum(abs(rounded), floor), 2.0**127)
    errors = abs(got - exact) / np.spacing(size)
    if not np.isfinite(errors.sum()):
        same = (got == rounded) | (np.isnan(got) & np.isnan(exact))
        errors = np.where(np.isfinite(errors), errors, np.where(same, 0, np.inf))
    return errors


def worst_ulps(case: Case, results: Any) -> float:
    x, *rest = (array.astype(np.float64) for array in case.arrays())
    exact = last_result(case.on(x, *rest)())
    is_gelu_slope = case.call != "value" and case.function.startswith("gelu")
    return float(ulps(last_result(results), exact, x, is_gelu_slope).max())
