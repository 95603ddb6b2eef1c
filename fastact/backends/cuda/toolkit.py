"""Import numba-cuda."""

import importlib
import warnings

import numba  # noqa: F401  It has to see NumPy as it is.
import numba_cuda  # noqa: F401  Without it, `numba.cuda` is Numba's own deprecated one.
import numpy as np

# numba-cuda 0.30 overloads np.row_stack, which NumPy 2.5 has removed.
_lent = {} if "row_stack" in vars(np) else {"row_stack": lambda arrays: np.vstack(arrays)}
vars(np).update(_lent)
try:
    # It also spells NaT in a way that NumPy 2.5 warns of.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        cuda = importlib.import_module("numba.cuda")
        intrinsic = importlib.import_module("numba.cuda.extending").intrinsic
        importlib.import_module("numba.cuda.np.arrayobj")
finally:
    for _name in _lent:
        delattr(np, _name)
