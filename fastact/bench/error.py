"""The error of a float32 result, against fastact's float64."""

from typing import Any

import numpy as np

from fastact.bench.cases import Case

SLOPE_ROOTS = {"gelu": -0.752, "silu": -1.2785, "mish": -1.1924, "hardswish": -1.5}


def last_result(results: Any) -> Any:
    """The value, or the derivative where the call gave one."""
    return np.asarray(results[-1] if isinstance(results, tuple | list) else results)


def slope_floor(function: str, x: Any) -> Any:
    """Near its root, a slope is measured against 1/8."""
    root = SLOPE_ROOTS.get(function.partition("_")[0])
    return 0 if root is None else np.float32(0.125) * (abs(x - root) <= 1)


def ulps(got: Any, exact: Any, floor: Any = 0) -> Any:
    """Each error, in units of the last place of the true result, or of `floor` if larger."""
    rounded = exact.astype(np.float32)
    size = np.minimum(np.maximum(abs(rounded), floor), 2.0**127)
    errors = abs(got - exact) / np.spacing(size)
    if not np.isfinite(errors.sum()):
        same = (got == rounded) | (np.isnan(got) & np.isnan(exact))
        errors = np.where(np.isfinite(errors), errors, np.where(same, 0, np.inf))
    return errors


def worst_ulps(case: Case, results: Any) -> float:
    wide = {name: array.astype(np.float64) for name, array in case.arrays().items()}
    floor = 0 if case.call == "value" else slope_floor(case.function, wide["x"])
    return float(ulps(last_result(results), last_result(case.on(**wide)()), floor).max())
