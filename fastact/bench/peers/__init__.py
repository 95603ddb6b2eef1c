"""The peers, a module for each library, in the fastest honest spelling that was found.

A module's `contenders(case)` gives named calls that take no argument. Their inputs are made
beforehand, in the library's own array type, and each call allocates its results.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from fastact.bench.cases import Case

type Contenders = dict[str, Callable[[], Any]]

_NEEDS = {
    "with_numpy": ("numpy",),
    "with_scipy": ("scipy",),
    "with_torch": ("torch",),
    "with_jax": ("jax",),
    "with_onnx": ("onnx", "onnxruntime"),
}
NAMES = ("NumPy", "SciPy", "PyTorch", "torch.compile", "JAX", "ONNX Runtime")


def installed_contenders(case: Case) -> Contenders:
    found: Contenders = {}
    for module, needs in _NEEDS.items():
        if all(map(find_spec, needs)):
            found |= import_module(f"{__name__}.{module}").contenders(case)
    return found
