"""What is timed."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastact as fa

WIDTH = 768
SHAPES = ((40, WIDTH), (256, WIDTH), (1280, WIDTH))
CALLS = ("value", "value_and_grad")
FUNCTIONS = (*fa.activations, "gelu_tanh", "gelu_sigmoid")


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

    def fastact(self) -> Callable[..., Any]:
        """The call, waiting for `arrays`."""
        if self.function == "softmax":
            return partial(fa.softmax, axis=self.axis)
        name, _, form = self.function.partition("gelu_")
        activation = fa.gelu if form else fa.activations[name]
        call = activation if self.call == "value" else getattr(activation, self.call)
        return partial(call, approximate=form) if form else call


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
    call = case.fastact()
    x, *rest = case.arrays()
    own = x.copy()
    refill = partial(np.copyto, own, x)
    in_place = partial(call, own, *rest, out=own if case.call == "value" else (own, None))
    return {
        "plain": partial(call, x, *rest),
        "refill": refill,
        "out=x": lambda: (refill(), in_place()),
        "bias": partial(call, x, *rest, bias=x[0].copy()),
        "Fortran": partial(call, np.asfortranarray(x), *rest),
        "z[:, :768]": partial(call, np.hstack([x, x])[:, :WIDTH], *rest),
    }
