"""An adapter for each library's container. None is imported until one of its arrays is passed."""

from collections.abc import Callable
from functools import cache
from typing import Any

from fastact.backends.common.compiling import imported
from fastact.containers.request import Request

__all__ = ["Request", "adapter_for", "library_of"]

_CLASSES = {
    ("xarray", "DataArray"): "xarray",
    ("pandas", "DataFrame"): "pandas",
    ("pandas", "Series"): "pandas",
    ("dask", "Array"): "dask",
    ("torch", "Tensor"): "torch",
    ("numpy", "MaskedArray"): "masks",
}
# Where the first can hold the second.
_NESTED = (("xarray", "dask"), ("dask", "masks"), ("pandas", "masks"))


@cache
def library_of(kind: Any) -> str | None:
    names = ((base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__)
    return next(filter(None, map(_CLASSES.get, names)), None)


def adapter_for(*arrays: Any) -> Callable[[Request], Any] | None:
    return _adapter_for(*map(type, arrays))


@cache
def _adapter_for(*kinds: Any) -> Callable[[Request], Any] | None:
    libraries = {library: kind for kind in kinds if (library := library_of(kind))}
    outer = [first for first, second in _NESTED if libraries.keys() == {first, second}]
    if len(libraries) > 1 and not outer:
        names = " and ".join(kind.__name__ for kind in libraries.values())
        raise TypeError(f"the call mixes {names}, but its containers must come from one library")
    library = next(iter([*outer, *libraries]), None)
    # A tensor has nothing to unwrap but its memory, which may be on a device.
    return None if library in (None, "torch") else imported(f"{__name__}.with_{library}").adapt
