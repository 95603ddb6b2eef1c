from typing import Any

from fastact.backends.cuda.plan import Launch

class Launcher:
    def __init__(self, kernel: int, launch: Launch) -> None: ...
    def __call__(
        self, stream: int, operands: list[Any], scratch: int, numbers: tuple[float, ...]
    ) -> None: ...
