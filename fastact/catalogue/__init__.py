"""The functions, a file for each family. Each is one formula that knows no back end."""

import pkgutil
from importlib import import_module


def entries[Entry](kind: type[Entry]) -> dict[str, Entry]:
    """Every definition of one kind, by name."""
    modules = (import_module(m.name) for m in pkgutil.iter_modules(__path__, f"{__name__}."))
    named = (pair for module in modules for pair in vars(module).items())
    return dict(sorted(pair for pair in named if isinstance(pair[1], kind)))
