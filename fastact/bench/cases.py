"""One call to time: its function, its arrays, and fastact's spelling of it."""

import mmap
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

import fastact as fa

FUNCTIONS = (*fa.activations, "gelu_tanh", "gelu_sigmoid")
ROW_FUNCTIONS = ("softmax", "log_softmax", "logsumexp")

DATA: dict[str, Callable[[Any], Any]] = {
    "normal": lambda z: 3 * z,
    "wide": lambda z: 30 * z,
    "all -100": lambda z: 0 * z - 100,
    "NaN": lambda z: np.where(z < 0, np.nan, z),
    "-inf": lambda z: np.where(z < 0, -np.inf, z),
}
"""From standard normal numbers."""

LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "plain": lambda x: x,
    "bias": lambda x: x,
    "Fortran": np.asfortranarray,
    "slice": lambda x: np.hstack([x, x])[..., : x.shape[-1]],
    "stride 4": lambda x: x.repeat(4, axis=-1)[..., ::4],
    "unaligned": lambda x: np.append(x.flat[:1], x)[1:].reshape(x.shape),
}


def users_mish(xp: Any, x: Any) -> Any:
    """An expression that fastact and the peers' compilers each get as it is."""
    return x * xp.tanh(xp.log1p(xp.exp(x)))


@cache
def _function(name: str) -> Any:
    if name == "users_mish":
        return fa.activation(lambda x: users_mish(np, x))
    return getattr(fa, "gelu" if name.startswith("gelu") else name)


class Case(NamedTuple):
    function: str
    call: str
    """A method, "value", or "from_output": the backward pass with x as the function's result."""
    shape: tuple[int, ...]
    dtype: str = "float32"
    axis: int | None = -1
    data: str = "normal"
    layout: str = "plain"
    backend: str | None = None

    def arrays(self) -> dict[str, Any]:
        """x, and whichever of alpha, up, target, bias and dy the call takes."""
        rng, columns = np.random.default_rng(0), self.shape[-1:]
        normal = partial(rng.standard_normal, self.shape, np.float32)
        arrays = {"x": DATA[self.data](normal())}
        if self.function == "prelu":
            arrays["alpha"] = rng.uniform(0.1, 0.4, columns)
        if self.function == "swiglu":
            arrays["up"] = normal()
        if self.function == "sigmoid_cross_entropy":
            arrays["target"] = normal() > 0
        if self.layout == "bias":
            arrays["bias"] = rng.normal(size=columns)
        if self.call == "from_output":
            arrays["x"] = _function(self.function)(arrays["x"], self.axis)
        if self.call in ("backward", "from_output"):
            arrays["dy"] = normal()
        dtype = import_module("ml_dtypes").bfloat16 if self.dtype == "bfloat16" else self.dtype
        arrays = {name: array.astype(dtype) for name, array in arrays.items()}
        if self.function == "softmax_cross_entropy":
            arrays["target"] = rng.integers(self.shape[-1], size=self.shape[:-1])
        return arrays | {"x": LAYOUTS[self.layout](arrays["x"])}

    def copy(self) -> Callable[[], Any]:
        """A plain copy that moves as many bytes as the call: the limit that memory sets."""
        arrays = self.arrays()
        results = self.on(**arrays)()
        moved = (*arrays.values(), *(results if isinstance(results, tuple) else [results]))
        size = sum(array.nbytes for array in moved) // 2
        # Whole pages apart, since at some other distances a copy stalls.
        source, target = np.ones((2, size + -size % mmap.PAGESIZE), np.uint8)[:, :size]
        return partial(np.copyto, target, source)

    def on(self, x: Any, bias: Any = None, dy: Any = None, **rest: Any) -> Callable[[], Any]:
        """fastact's call on these arrays, ready to run."""
        form = self.function.partition("gelu_")[2]
        function = _function(self.function)
        method, source = ("backward", "y") if self.call == "from_output" else (self.call, "x")
        call = function if method == "value" else getattr(function, method)
        named = {
            name: v for name, v in [("bias", bias), ("out", rest.pop("out", None))] if v is not None
        }
        if form:
            rest["approximate"] = form
        if self.function in ROW_FUNCTIONS:
            rest["axis"] = self.axis
        if dy is None:
            return partial(call, x, *rest.values(), **named)
        if self.function == "swiglu":
            return partial(call, dy, x, **rest, **named)
        return partial(call, dy, **{source: x}, **rest, **named)
