from typing import Any

from fastact.backends.cpu.executor import Executor

def adapt(
    executor: Executor,
    inputs: tuple[Any, ...],
    numbers: tuple[float, ...],
    outs: tuple[Any, ...] | None,
    axis: Any,
) -> Any: ...
def backend_for(x: Any) -> str:
    """The back end that a call on this array runs on: "cuda", "numba" or "cython"."""

def shape_of(name: str, given: Any) -> tuple[int, ...]: ...
