"""What `python -m fastact info` prints."""

import platform
from importlib import metadata

from fastact.backends import selection
from fastact.backends.cpu.threads import get_num_threads


def describe() -> str:
    name, reason = selection.current()
    numba_cuda = _version("numba-cuda")
    rows = {
        "fastact": _version("fastact"),
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "NumPy": _version("numpy"),
        "Numba": _version("numba"),
        "CPU back end": f"{name}, because {reason}",
        "instruction set": selection.compiler().instruction_set(),
        "threads": str(get_num_threads()),
        "numba-cuda": f"{numba_cuda} (device arrays need it)",
    }
    return "\n".join(f"{label + ':':17}{text}" for label, text in rows.items())


def _version(package: str) -> str:
    return next((found.version for found in metadata.distributions(name=package)), "not installed")
