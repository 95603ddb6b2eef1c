"""What is timed."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastact as fa

WIDTH = 768
SHAPES = ((40, WIDTH), (256, WIDTH), (1280, WIDTH))
SIZES = tuple(rows * columns for rows, columns in SHAPES)
CALLS = ("value", "value_and_grad")
FUNCTIONS = (*fa.activations, "gelu_tanh", "gelu_sigmoid")
LAYOUTS = ("out=x", "bias", "Fortran", "z[:, :768]")


class Case(NamedTuple):
    function: str
    call: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    axis: int = -1

    def arrays(self) -> list[NDArray[Any]]:
        """x, and for prelu an alpha for each column."""
        rng = np.random.default_rng(0)
        arrays = [rng.normal(0, 3, self.shape)]
        if self.function == "prelu":
            arrays.append(rng.uniform(0.1, 0.4, self.shape[-1]))
        return [array.astype(self.dtype) for array in arrays]

    def on(self, *arrays: Any, **options: Any) -> Callable[[], Any]:
        """fastact's call on these arrays, ready to run."""
        if self.function == "softmax":
            return partial(fa.softmax, *arrays, self.axis, **options)
        form = self.function.partition("gelu_")[2]
        activation = fa.gelu if form else fa.activations[self.function]
        call = activation if self.call == "value" else getattr(activation, self.call)
        return partial(call, *arrays, *([form] if form else []), **options)


def softmax_cases(elements: int, dtype: str = "float32") -> dict[str, Case]:
    lengths = (10, 128, 1000, 50_000)
    case = partial(Case, "softmax", "value", dtype=dtype)
    rows = {f"rows of {n:,}": case((max(elements // n, 1), n)) for n in lengths}
    return rows | {"axis 0": case((elements // WIDTH, WIDTH), axis=0)}


def layouts(case: Case) -> dict[str, Callable[[], Any]]:
    """The plain call, and the same work on arrays as a layer has them.

    A call in place would feed on its own results, so "out=x" refills x first. The time of "refill"
    has to be taken off it.
    """
    x, *rest = case.arrays()
    own = x.copy()
    refill = partial(np.copyto, own, x)
    in_place = case.on(own, *rest, out=own if case.call == "value" else (own, None))
    return {
        "plain": case.on(x, *rest),
        "refill": refill,
        "out=x": lambda: (refill(), in_place()),
        "bias": case.on(x, *rest, bias=x[0].copy()),
        "Fortran": case.on(np.asfortranarray(x), *rest),
        "z[:, :768]": case.on(np.hstack([x, x])[:, :WIDTH], *rest),
    }
