import inspect
from collections.abc import Callable
from typing import Any

from fastact.expr.form import Number

class Parameters:
    signature: inspect.Signature
    def __init__(self, formula: Callable[..., Any], check: Callable[..., None] | None) -> None: ...
    def read(
        self, args: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[tuple[str, ...], tuple[float, ...], tuple[Any, ...]]:
        """One call's choices, numbers and learned arrays."""

    def by_name(self, named: dict[str, Any]) -> dict[str, Any]: ...

def read_number(rule: Number, given: object) -> float: ...
def read_order(order: object, highest: int) -> int: ...
