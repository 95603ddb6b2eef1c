"""`Gated`: an activation of one array, times another."""

import inspect
from typing import Any

from fastact.dispatch.activation import Activation, require_activation
from fastact.dispatch.calls import GatedCalls
from fastact.dispatch.public import Public

_NAMES = {
    "fastact.sigmoid": "glu",
    "fastact.relu": "reglu",
    "fastact.gelu": "geglu",
    "fastact.silu": "swiglu",
}


class Gated(Public, GatedCalls):
    """f(gate) * up, for an activation f, whose parameters it takes."""

    def __init__(self, activation: Activation) -> None:
        GatedCalls.__init__(self, activation)
        self.activation, inner = activation, activation.__name__
        self._publish(
            _NAMES.get(repr(activation), f"gated({activation!r})"),
            f"{inner}(gate) * up, in one pass. `backward` returns `(dgate, dup)`.",
        )
        x, *own, _, out = inspect.signature(activation).parameters.values()
        arrays = (x.replace(name=name) for name in ("gate", "up"))
        self.__signature__ = inspect.Signature([*arrays, *own, out])

    def __reduce__(self) -> Any:
        return self.__name__ if self.__name__ in _NAMES.values() else (gated, (self.activation,))


def gated(f: Activation) -> Gated:
    """The gated unit of an activation: `gated(f)(gate, up)` is f(gate) * up.

    Examples
    --------
    >>> packed = np.array([[0.0, 1.0, 6.0, 3.0]])
    >>> fa.gated(fa.relu_squared)(packed[:, :2], packed[:, 2:])
    array([[0., 3.]])
    """
    require_activation(f)
    unit: Gated = vars(f).get("_gated") or vars(f).setdefault("_gated", Gated(f))
    return unit


gated.__module__ = "fastact"
