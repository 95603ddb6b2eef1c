"""How many threads a call on the CPU may use."""

import os
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral
from typing import Any

from fastact.backends.cpu import team

_chosen: int | None = None


def set_num_threads(n: int) -> None:
    """Let a large call use up to `n` threads, and never more than the process has CPUs."""
    global _chosen
    if isinstance(n, bool) or not isinstance(n, Integral):
        raise TypeError(f"n is of type {type(n).__name__}, but must be an int")
    if n < 1:
        raise ValueError(f"n is {n}, but must be at least 1")
    _chosen = int(n)


def get_num_threads() -> int:
    """The limit: `set_num_threads`, FASTACT_NUM_THREADS, OMP_NUM_THREADS, or else the CPUs."""
    return _chosen or _from_environment or usable_cpus()


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allowed() -> int:
    limit = _chosen or _from_environment
    return 1 if limit == 1 else min(cpus := usable_cpus(), limit or cpus)


def _read_environment() -> int:
    """0 if neither is set. OpenMP's may hold a count for each level, or nonsense."""
    if own := os.environ.get("FASTACT_NUM_THREADS", "").strip():
        if not (own.isdecimal() and int(own)):
            raise ValueError(f"FASTACT_NUM_THREADS is {own!r}, but must be an int from 1 up")
        return int(own)
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(outermost) if outermost.isdecimal() else 0


_from_environment = _read_environment()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=team.reset)

# Not on first use, which may be inside a limit that has by then passed fastact over.
threadpoolctl: Any = find_spec("threadpoolctl") and import_module("threadpoolctl")
if hasattr(threadpoolctl, "register"):

    class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "fastact"
        filename_prefixes, check_symbols = ("team.",), ("PyInit_team",)
        get_num_threads = staticmethod(get_num_threads)

        def set_num_threads(self, num_threads: int) -> None:
            set_num_threads(max(num_threads, 1))

        def get_version(self) -> Any:
            return None

    threadpoolctl.register(_Controller)
