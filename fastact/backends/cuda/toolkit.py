"""Import numba-cuda."""

import importlib
import warnings

import numba  # noqa: F401  It has to see NumPy as it is.
import numba_cuda  # noqa: F401  Without it, `numba.cuda` is Numba's own deprecated one.
import numpy as np

# numba-cuda 0.30 overloads np.row_stack, which NumPy has removed.
vars(np)["row_stack"] = lambda arrays: np.vstack(arrays)
try:
    # It also spells NaT in a way that NumPy warns of.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        cuda = importlib.import_module("numba.cuda")
        intrinsic = importlib.import_module("numba.cuda.extending").intrinsic
        importlib.import_module("numba.cuda.np.arrayobj")
finally:
    del vars(np)["row_stack"]
