"""Check integer labels, and give them the type that kernels compare them in."""

from numbers import Integral
from typing import Any

import numpy as np

from fastact.backends.common.ramp import Ramp

MOST_CLASSES = 2**31 - 1  # a kernel in float32 counts in 32 bits


def read_ignore_index(given: object) -> Ramp | None:
    if given is None:
        return None
    if isinstance(given, bool) or not isinstance(given, Integral):
        raise TypeError(f"ignore_index is of type {type(given).__name__}, but must be an int")
    return Ramp(int(given))


def check_labels(dtype: Any, classes: Ramp) -> None:
    if "int" not in str(dtype) and getattr(dtype, "kind", "") not in ("i", "u"):
        raise TypeError(
            f"target has dtype {dtype}, but must hold integer labels, "
            "or probabilities in the logits' shape"
        )
    if classes.start > MOST_CLASSES:
        raise ValueError(f"a row has {classes.start} classes, but labels allow {MOST_CLASSES}")


def on_host(
    logits: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray | None,
    position: Ramp,
    classes: Ramp,
    ignored: Ramp | None,
) -> tuple[np.ndarray | None, ...]:
    """The inputs of a form with labels, as arrays. An ignored label becomes -1."""
    if target.size:  # NumPy makes floats of an empty list
        check_labels(target.dtype, classes)
    is_ignored = ignored is not None and target == ignored.start
    is_wrong = ((target < 0) | (target >= classes.start)) > is_ignored
    if is_wrong.any():
        raise IndexError(
            f"target holds the label {target[is_wrong][0]}, "
            f"but must hold labels from 0 to {classes.start - 1}"
        )
    dtype = np.int32 if logits.dtype.kind in "fV" and logits.itemsize < 8 else np.int64
    labels, none = target.astype(dtype), ignored and np.array(-1, dtype)
    np.copyto(labels, -1, where=is_ignored)
    return logits, labels, weight, position.array(dtype), np.array(classes.start, dtype), none
