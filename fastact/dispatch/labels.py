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
    if getattr(dtype, "kind", "") not in ("i", "u") and "int" not in str(dtype):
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
    dtype = np.int32 if logits.dtype.kind in "fV" and logits.itemsize < 8 else np.int64
    labels, none = target.astype(dtype), None
    is_wrong = target.astype(np.uint64) >= classes.start  # a negative label wraps round
    if ignored is not None:
        is_ignored, none = target == ignored.start, np.array(-1, dtype)
        np.copyto(labels, none, where=is_ignored)
        is_wrong &= ~is_ignored
    if np.count_nonzero(is_wrong):
        raise IndexError(
            f"target holds the label {target[is_wrong][0]}, "
            f"but must hold labels from 0 to {classes.start - 1}"
        )
    return logits, labels, weight, position.array(dtype), np.array(classes.start, dtype), none
