"""Keep Ctrl-C and `fork` from leaving a compiler or an import half way through its work."""

import logging  # noqa: F401
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any

_lock = threading.RLock()
_held_for_fork: list[ExitStack] = []


@contextmanager
def undisturbed() -> Iterator[None]:
    """For one thread at a time. Ctrl-C takes effect afterwards, as Numba would not survive it."""
    handler, caught = signal.getsignal(signal.SIGINT), list[Any]()
    may_defer = callable(handler) and threading.current_thread() is threading.main_thread()
    if may_defer:
        signal.signal(signal.SIGINT, lambda *arguments: caught.append(arguments))
    try:
        with _lock:
            yield
    finally:
        if may_defer:
            signal.signal(signal.SIGINT, handler)
        if caught and callable(handler):
            handler(*caught[0])


@cache
@undisturbed()
def imported(module: str) -> Any:
    return import_module(module)


def _hold() -> None:
    stack = ExitStack()
    stack.enter_context(_lock)
    # The user's own compiling holds this one alone.
    if numbas := getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None):
        stack.enter_context(numbas)
    _held_for_fork.append(stack)


def _release() -> None:
    _held_for_fork.pop().close()


# The latest hook runs first. This one must run before logging's takes a lock that compilers need.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_release)
