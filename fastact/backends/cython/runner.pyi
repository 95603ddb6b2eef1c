from typing import Any

class Runner:
    address: int
    context: int
    look_up_steps: int
    def __init__(
        self,
        size: int,
        across: bool,
        sweeps: list[dict[str, Any]],
        take: int,
        widen: int,
        narrow: int,
    ) -> None: ...
