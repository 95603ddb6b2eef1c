"""Activations as NumPy ufuncs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from fastact.backends import selection
from fastact.dispatch.quiet import quietened


def ufunc_of(activation: Any, name: str, is_grad: bool) -> np.ufunc:
    if problem := selection.numba_problem()[0]:
        raise ImportError(f"a ufunc needs Numba, but {problem}")
    import_module(
        "fastact.dispatch.jit"
    )  # a copy of fastact that is not installed has no entry point
    scalar: Callable[[Any], Any] = (
        (lambda x: activation.grad(x)) if is_grad else (lambda x: activation(x))
    )
    vectorize = import_module("numba").vectorize(["float32(float32)", "float64(float64)"])
    return quietened(vectorize(scalar).ufunc, name)
