from collections.abc import Sequence
from typing import Any

from fastact.backends.cuda.views import Layout, View
from fastact.expr.form import Form

class Outliner:
    def __init__(self, form: Form) -> None: ...
    def outline(
        self, inputs: Sequence[Layout | None], outs: Sequence[Layout | None], axis: Any
    ) -> tuple[
        str,
        list[tuple[tuple[int, ...], tuple[int, ...]]],
        list[tuple[int, bool, list[int]]],
        list[int],
    ]:
        """Check a call, and return:

        - the results' type;
        - each result's shape and strides;
        - the axes, innermost first: length, whether in a row, and each operand's stride;
        - for each operand, the offset of the element that those start from.
        """

    def check_numbers(self, numbers: tuple[float, ...], size: int) -> None: ...
    def overwrites_input(self, inputs: Sequence[View | None], outs: Sequence[View | None]) -> bool:
        """Whether an output overlaps an input without being it. Overlapping outputs raise."""
