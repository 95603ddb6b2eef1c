"""Which CPU back end compiles the kernels."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from fastact.backends.common.compiling import undisturbed

NAMES = ("numba", "cython")

REQUESTED: ContextVar[str | None] = ContextVar("fastact_backend", default=None)
EVER_REQUESTED: set[str] = set()
"""While it is empty a call need not read REQUESTED, which takes a tenth of a small call's time."""


class Choice(NamedTuple):
    name: str
    reason: str


@contextmanager
def use_backend(name: str) -> Iterator[None]:
    """Run calls on NumPy arrays on "numba" or "cython", in this thread or task.

    >>> with fa.use_backend("cython"):
    ...     fa.backend_for(np.ones(3))
    'cython'
    """
    EVER_REQUESTED.add(_available(name, "the back end"))
    token = REQUESTED.set(name)
    try:
        yield
    finally:
        REQUESTED.reset(token)


def current() -> Choice:
    if name := REQUESTED.get():
        return Choice(name, "use_backend asks for it")
    with undisturbed():  # so that threads do not each report a broken Numba
        return _default()


def compiler() -> Any:
    return import_module(f"fastact.backends.{current().name}.compiler")


@cache
def _default() -> Choice:
    if name := os.environ.get("FASTACT_BACKEND"):
        return Choice(_available(name, "FASTACT_BACKEND"), "FASTACT_BACKEND asks for it")
    problem, is_fault = numba_problem()
    if is_fault:
        warnings.warn(f"fastact uses its slower Cython kernels: {problem}", RuntimeWarning, 1)
    return Choice("cython", problem) if problem else Choice("numba", "it is the fastest")


def _available(name: str, what: str) -> str:
    if name not in NAMES:
        raise ValueError(f"{what} is {name!r}, but must be 'numba' or 'cython'")
    if name == "numba" and (problem := numba_problem()[0]):
        raise ValueError(f"{what} is 'numba', but {problem}")
    return name


@cache
@undisturbed()
def numba_problem() -> tuple[str, bool]:
    """Why Numba cannot be used, if it cannot, and whether that is a fault."""
    try:
        if import_module("numba").config.DISABLE_JIT:
            return "NUMBA_DISABLE_JIT is set", False
        import_module("fastact.backends.numba.compiler")
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "numba":
            return "Numba is not installed", False
        is_exiting = not threading.main_thread().is_alive()  # when some imports are refused
        return f"Numba fails to import ({type(error).__name__}: {error})", not is_exiting
    return "", False
