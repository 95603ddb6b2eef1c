from collections.abc import Callable
from typing import Any

from fastact.expr.form import Form

class Executor:
    """Runs one form, and keeps its kernels.

    Anything but plain NumPy arrays goes to `adapt(executor, inputs, numbers, outs, axis)`.
    """

    form: Form
    origin: tuple[Callable[..., Any], tuple[Any, ...]]
    """A function and arguments that give this executor in any process."""
    def __init__(self, form: Form, adapt: Callable[..., Any], origin: Any) -> None: ...
    def run(
        self, inputs: tuple[Any, ...], numbers: tuple[float, ...], out: Any, axis: Any
    ) -> Any: ...
