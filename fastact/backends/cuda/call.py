"""One call's arrays, and where it runs: with the first device array's library, on its stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastact.backends.common.ramp import Ramp
from fastact.backends.cuda import driver
from fastact.backends.cuda.libraries import Library, library_of, type_name
from fastact.backends.cuda.outline import Outliner
from fastact.backends.cuda.views import Layout, View


class Call:
    def __init__(self, names: Sequence[str], arrays: Sequence[Any]) -> None:
        """The inputs, then the outputs."""
        views: list[View | None] = []
        layouts: list[Layout | None] = []
        streams: dict[int, Any] = {}  # and the first array that gave each
        first: Library | None = None
        device = None
        for name, array in zip(names, arrays, strict=True):
            if array is None:
                view = None
            elif type(array) is np.ndarray:
                kind = type_name(name, array.dtype.newbyteorder("="))
                view = View(array[()], Layout((), (), kind, None), None, None)
            elif type(array) is Ramp:
                layout = Layout(array.shape, array.steps, "ramp", 0)
                view = View(array.start % 2**64, layout, None, None)
            else:
                if type(array) is View:  # a temporary
                    view = array
                else:
                    library = library_of(array)
                    first, view = first or library, library.view(name, array)
                if view.stream is not None:
                    streams.setdefault(view.stream or driver.LEGACY_STREAM, array)
                if device is None:
                    device = view.device
                elif view.device not in (None, device):
                    raise ValueError(
                        f"{name} is on device {view.device}, "
                        f"but must be on device {device} with the arrays before it"
                    )
            views.append(view)
            layouts.append(view and view.layout)
        assert first is not None
        self._arrays, self._views, self._library = arrays, views, first
        self.layouts, self.device = tuple(layouts), device or 0
        self.stream, *self.other_streams = streams or [driver.LEGACY_STREAM]
        self._exporter = streams.get(self.stream)

    def overwrites_input(self, inputs: int, outliner: Outliner) -> bool:
        """Whether an output overlaps an input without being it."""
        outs = self._views[inputs:]
        if not any(outs):
            return False
        sources = [
            view if view and view.layout.has_memory else None for view in self._views[:inputs]
        ]
        return (len(outs) > 1 or [*filter(None, sources)] != outs) and outliner.overwrites_input(
            sources, outs
        )

    def complete(self, results: Sequence[Layout]) -> tuple[list[Any], list[Any]]:
        """The outputs, allocated where none was given, and the address of every operand."""
        inputs = len(self._views) - len(results)
        working = np.float64 if results[0].type == "float64" else np.float32
        outputs, addresses = (
            [],
            [
                _rounded(view.address, working)
                if view.layout.misalignment is None
                else view.address
                for view in self._views[:inputs]
                if view
            ],
        )
        for index, layout in enumerate(results, inputs):
            array, view = self._arrays[index], self._views[index]
            if not view:
                array, address = self._library.empty(
                    layout, self.device, self.stream, self._exporter
                )
            else:
                address = view.address
                if view is not array:
                    library_of(array).mark_written(array)
            outputs.append(array)
            addresses.append(address)
        return outputs, addresses


def _rounded(number: Any, working: Any) -> float:
    """A float64 is rounded at the launch. On the way there, an integer would round twice."""
    return float(working(number) if isinstance(number, np.integer) else number)
