from typing import Any

class Runner:
    address: int
    context: int
    def __init__(
        self, size: int, across: bool, sweeps: list[dict[str, Any]], take: int
    ) -> None: ...
