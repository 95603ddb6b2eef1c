"""Checks of results against float64 ones, which other tests hold to mpmath."""

import numpy as np
from ml_dtypes import bfloat16, finfo

HALVES = [np.float16, bfloat16]


def assert_rounded(got, exact, ulps=1, at_least=0.0):
    """Within so many ULP of a float64 result."""
    got, exact, info = np.asarray(got), np.asarray(exact), finfo(got.dtype)
    with np.errstate(all="ignore"):
        size = np.maximum(np.maximum(abs(exact), at_least), float(info.smallest_normal))
        error = abs(got.astype(float) - exact) / (2 ** np.floor(np.log2(size)) * float(info.eps))
        same = (got == exact.astype(got.dtype)) | (np.isnan(exact) & np.isnan(got))
        wrong = ~same & ~(error <= ulps)
    assert not wrong.any(), (got[wrong][:5], exact[wrong][:5])


def check_every_half(setting, half, run, order=3):
    """All 65,536 inputs. `run(function, *arrays, **options)` makes the call on some back end."""
    f, x = setting.function, np.arange(1 << 16, dtype=np.uint16).view(half)
    results = run(f.value_and_grad, x, order=order, **setting.parameters)
    given = setting.parameters.items()
    rounded = {k: v if isinstance(v, str) else float(np.float32(v)) for k, v in given}
    with np.errstate(invalid="ignore"):
        wide = x.astype(float)
    shifts = {side * step for side in (-1, 1) for step in (1, setting.stretch)}
    exact, *around = (f.value_and_grad(wide, bias=s, order=3, **rounded) for s in (-0.0, *shifts))
    floors = [0, setting.slope_floor(wide), *np.abs(around).max(axis=0)[2:]]
    for got, true, floor in zip(results, exact, floors, strict=False):
        assert got.dtype == half
        assert_rounded(got, true, at_least=floor)
