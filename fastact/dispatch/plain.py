"""From a list, a number or an array on the host to a plain NumPy array."""

from typing import Any

import numpy as np

from fastact.backends.common.ramp import Ramp
from fastact.expr.form import Form

# Containers with these hold more than np.asarray keeps: a graph, a device, a sparse pattern.
_SIGNS = ("__array_namespace__", "__dlpack__", "__array_ufunc__", "nnz")


def is_ready(form: Form, name: str, given: Any) -> bool:
    """Whether every back end takes it as it is."""
    return name in form.optional if given is None else type(given) is Ramp


def plain(name: str, given: Any) -> np.ndarray:
    kind = type(given)
    if kind is np.ndarray or kind is float or isinstance(given, np.generic):
        return np.asarray(given)
    if hasattr(kind, "_activated"):
        raise TypeError(
            "an activation cannot use a gated unit, `backward` or a function along an axis: "
            "write it with element-wise activations, as in f(x) * x"
        )
    if has_own_ufuncs(given):
        raise TypeError(
            f"{name} is of type {kind.__name__}, which serves only as x for an activation's value "
            "or grad at the default parameters, but must be a NumPy array here"
        )
    if given is None or _holds_more(given):
        raise TypeError(
            f"{name} is of type {kind.__name__}, but must be a NumPy array, a list or a number"
        )
    try:
        return np.asarray(float(given) if kind is int and abs(given) >= 2**63 else given)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} cannot be made an array: {error}") from None


def has_own_ufuncs(given: Any) -> bool:
    return getattr(type(given), "__array_ufunc__", None) not in (None, np.ndarray.__array_ufunc__)


def _holds_more(given: Any) -> bool:
    return not isinstance(given, np.ndarray) and any(hasattr(given, sign) for sign in _SIGNS)
