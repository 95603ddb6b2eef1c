from typing import Any

from fastact.backends.cuda.launcher import Launcher
from fastact.backends.cuda.outline import Outliner
from fastact.backends.cuda.views import Layout

class Call:
    layouts: tuple[Layout | None, ...]
    device: int
    stream: int
    def __init__(self, names: tuple[str, ...], arrays: tuple[Any, ...]) -> None:
        """The inputs, then the outputs."""

    def __enter__(self) -> None:
        """Makes the device current in the thread."""

    def __exit__(self, *_: object) -> None: ...
    def overwrites_input(self, inputs: int, outliner: Outliner) -> bool:
        """Whether an output overlaps an input without being it."""

    def queue(
        self,
        launchers: list[Launcher],
        results: list[Layout],
        scratch_bytes: int,
        numbers: tuple[float, ...],
    ) -> list[Any]:
        """Launches the kernels, and returns the outputs."""
