from typing import Any

from fastact.backends.cpu.executor import Executor

INTERFACE: str

def on_device(given: Any) -> bool: ...
def any_on_device(inputs: tuple[Any, ...], outs: tuple[Any, ...] | None) -> bool: ...
def run_on_device(
    executor: Executor,
    inputs: tuple[Any, ...],
    numbers: tuple[float, ...],
    outs: tuple[Any, ...] | None,
    axis: Any,
) -> Any: ...
