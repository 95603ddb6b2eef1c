"""Compiling every combination takes ten minutes. `make thorough` runs those left out."""

import os

import numpy as np
import pytest

HEAVY = ("gelu", "mish", "silu", "softplus")


def usually(values, is_usual):
    """Parameters, of which only some run by default."""
    marked = ((value, () if is_usual(value) else pytest.mark.thorough) for value in values)
    return [pytest.param(value, marks=marks) for value, marks in marked]


# For tests that compile many kernels. The Cython back end compiles none, so it runs both types.
_ON_CYTHON = os.environ.get("FASTACT_BACKEND") == "cython"
mostly_float32 = pytest.mark.parametrize(
    "dtype", usually([np.float32, np.float64], lambda dtype: dtype is np.float32 or _ON_CYTHON)
)
