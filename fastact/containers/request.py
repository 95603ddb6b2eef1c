"""A call, as a container's adapter sees it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastact.backends.common.binder import chosen_axes
from fastact.expr.form import Form


class Request(NamedTuple):
    """An adapter unwraps `inputs` and `outs`, makes the call again, and wraps its results."""

    form: Form
    again: Callable[[tuple[Any, ...], tuple[Any, ...], Any], Any]
    """From inputs, outs and an axis. It pickles."""
    inputs: dict[str, Any]
    outs: tuple[Any, ...]
    axis: Any

    @classmethod
    def of(cls, form: Form, again: Any, inputs: Sequence[Any], outs: Any, axis: Any) -> "Request":
        outs = (None,) * form.outputs if outs is None else outs
        if len(outs) != form.outputs:
            raise ValueError(f"out is a tuple of {len(outs)}, but the call returns {form.outputs}")
        return cls(form, again, dict(zip(form.inputs, inputs, strict=False)), outs, axis)

    def through(self, adapter: Callable[["Request"], Iterable[Any]]) -> Any:
        pairs = zip(adapter(self), self.outs, strict=True)
        results = tuple(result if out is None else out for result, out in pairs)
        return results if len(results) > 1 else results[0]

    def run(self, inputs: dict[str, Any], outs: Iterable[Any]) -> tuple[Any, ...]:
        """With these inputs in place of its own."""
        results = self.again(tuple((self.inputs | inputs).values()), tuple(outs), self.axis)
        return results if isinstance(results, tuple) else (results,)

    def holding(self, kind: Any) -> dict[str, Any]:
        return {name: given for name, given in self.inputs.items() if isinstance(given, kind)}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the inputs that have an element for each place, and not for each row."""
        given = self.inputs.items()
        return {k: np.shape(v) for k, v in given if v is not None and k not in self.form.per_row}

    def require_shape(self, inputs: dict[str, Any], labelled: tuple[int, ...]) -> None:
        """An input with no labels may broadcast against those with them, but not enlarge them."""
        for name, shape in self._replace(inputs=self.inputs | inputs).shapes().items():
            pairs = zip(shape[::-1], labelled[::-1], strict=False)
            if len(shape) > len(labelled) or any(own not in (1, size) for own, size in pairs):
                raise ValueError(
                    f"{name} has shape {shape}, but must broadcast to {labelled}, "
                    "the shape of the labelled arrays once they are aligned"
                )

    def row_axes(self, ndim: int) -> tuple[int, ...]:
        """Those that a result for each row lacks."""
        if self.form.summed_to:
            shape = np.shape(self.inputs[self.form.summed_to])
            return tuple(i for i, n in enumerate((1,) * (ndim - len(shape)) + shape) if n == 1)
        return tuple(chosen_axes(self.axis, ndim)) if self.form.has_axis else ()
