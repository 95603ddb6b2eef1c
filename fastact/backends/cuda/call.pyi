from typing import Any

from fastact.backends.cuda.outline import Outliner
from fastact.backends.cuda.views import Layout

class Call:
    layouts: tuple[Layout | None, ...]
    device: int
    stream: int
    other_streams: list[int]
    def __init__(self, names: tuple[str, ...], arrays: tuple[Any, ...]) -> None:
        """The inputs, then the outputs."""

    def overwrites_input(self, inputs: int, outliner: Outliner) -> bool:
        """Whether an output overlaps an input without being it."""

    def complete(self, results: list[Layout]) -> tuple[list[Any], list[Any]]:
        """The outputs, allocated where none was given, and the address of every operand."""
