"""Activations as NumPy ufuncs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from fastact.backends import selection
from fastact.backends.common.compiling import undisturbed
from fastact.dispatch.quiet import quietened


@undisturbed()
def ufunc_of(activation: Any, is_grad: bool) -> np.ufunc:
    if problem := selection.numba_problem()[0]:
        raise ImportError(f"a ufunc needs Numba, but {problem}")
    # A copy of fastact that is not installed has no entry point.
    import_module("fastact.dispatch.jit")
    scalar: Callable[[Any], Any] = (
        (lambda x: activation.grad(x)) if is_grad else (lambda x: activation(x))
    )
    vectorize = import_module("numba").vectorize(["float32(float32)", "float64(float64)"])
    ufunc = quietened(vectorize(scalar).ufunc, activation.__name__ + "_grad" * is_grad)
    path = f"{activation.__qualname__}.{'grad_' * is_grad}ufunc"
    vars(ufunc).update(__module__=activation.__module__, __qualname__=path)  # for pickle
    return ufunc
