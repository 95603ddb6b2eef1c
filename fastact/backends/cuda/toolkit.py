"""Import numba-cuda."""

import importlib
import warnings
from unittest import mock

import numba  # noqa: F401  It has to see NumPy as it is.
import numba_cuda  # noqa: F401  Without it, `numba.cuda` is Numba's own deprecated one.
import numpy as np

# numba-cuda 0.30 overloads np.row_stack, which NumPy has removed, and spells NaT in a way that it
# warns of.
with (
    mock.patch.object(np, "row_stack", lambda arrays: np.vstack(arrays), create=True),
    warnings.catch_warnings(action="ignore", category=DeprecationWarning),
):
    cuda = importlib.import_module("numba.cuda")
    intrinsic = importlib.import_module("numba.cuda.extending").intrinsic
    importlib.import_module("numba.cuda.np.arrayobj")
