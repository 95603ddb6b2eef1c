"""From a list, a number or an array on the host to a plain NumPy array, and back."""

cimport numpy as cnp

import numpy as np

from fastact.backends.common.ramp import Ramp

cnp.import_array()

# Containers with these hold more than np.asarray keeps: a graph, a device, a sparse pattern.
_SIGNS = ("__array_namespace__", "__dlpack__", "__array_ufunc__", "nnz")


cdef bint is_bare(given) noexcept:
    """Whether it is surely no container, and on no device."""
    kind = type(given)
    return given is None or kind is int or kind is list or kind is Ramp or is_plain_already(given)


cdef inline bint is_plain_already(given) noexcept:
    return cnp.PyArray_CheckExact(given) or type(given) is float or isinstance(given, cnp.generic)


cdef bint is_ready(form, name, given) except -1:
    """Whether every back end takes it as it is."""
    return name in form.optional if given is None else type(given) is Ramp


cdef object plain(name, given):
    kind = type(given)
    if is_plain_already(given):
        return cnp.PyArray_FROM_OF(given, cnp.NPY_ARRAY_ENSUREARRAY)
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
    if given is None or holds_more(given):
        raise TypeError(
            f"{name} is of type {kind.__name__}, but must be a NumPy array, a list or a number"
        )
    try:
        return np.asarray(float(given) if kind is int and abs(given) >= 2**63 else given)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} cannot be made an array: {error}") from None


cdef object given_or_wrapped(tuple outs, results, wrap):
    """Each `out` as it was given, and each new result wrapped."""
    if len(outs) == 1:
        return wrap(results) if outs[0] is None else outs[0]
    return tuple([wrap(result) if out is None else out for result, out in zip(results, outs)])


cdef bint has_own_ufuncs(given) except -1:
    return getattr(type(given), "__array_ufunc__", None) not in (None, np.ndarray.__array_ufunc__)


cdef bint holds_more(given) except -1:
    return not isinstance(given, np.ndarray) and any(hasattr(given, sign) for sign in _SIGNS)
