"""`activation`, and how its results pickle."""

import operator
import os
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, overload
from weakref import WeakValueDictionary

from fastact.backends.common.compiling import imported
from fastact.dispatch.activation import Activation

type Function = Callable[..., Any]


class CustomActivation(Activation):
    def __init__(self, token: bytes, recording: Any, module: str, qualname: str) -> None:
        super().__init__(recording.definition())
        self.__module__, self.__qualname__ = module, qualname
        _living[token] = self

        # Pickle finds a function by its name, and cloudpickle sends it by value if a worker could
        # not. This one stands in for the activation, which has taken the user's function's name.
        def by_name() -> Activation:
            return _restored(token, recording, module, qualname)

        by_name.__module__, by_name.__qualname__ = module, f"{qualname}._by_name"
        self._by_name = by_name
        self._functions: tuple[Function, Function | None] | None = None

    def __reduce__(self) -> Any:
        with suppress(KeyError, AttributeError):
            named = operator.attrgetter(self.__qualname__)(sys.modules[self.__module__])
            if self._functions and named is self._functions[0]:  # which was not decorated
                return _activation_from, self._functions
        return operator.call, (self._by_name,)


_living: WeakValueDictionary[bytes, Activation] = WeakValueDictionary()
_recent: deque[Activation] = deque(maxlen=32)


def _restored(token: bytes, *rest: Any) -> Activation:
    """A worker unpickles one definition for each task, and must compile it only once."""
    found = _living.get(token)
    if found is None:
        _recent.append(found := CustomActivation(token, *rest))
    return found


@overload
def activation(function: Function, *, grad: Function | None = None) -> Activation: ...
@overload
def activation(*, grad: Function | None = None) -> Callable[[Function], Activation]: ...
def activation(function: Function | None = None, *, grad: Function | None = None) -> Any:
    """Make a function in NumPy a full `Activation`, with three derivatives, on every array type.

    It may use arithmetic, comparisons, `**`, `np.where`, `clip`, `maximum`, `minimum`, `abs`,
    `sign`, `sqrt`, `square`, `exp`, `expm1`, `log`, `log1p`, `logaddexp`, `tanh`,
    `scipy.special.erf`, `erfc`, `expit`, and any fastact activation. Its parameters follow x, and
    have real numbers as defaults.

    Parameters
    ----------
    grad : callable, optional
        The first derivative, with the same parameters, where the automatic one is not accurate
        enough. The second and third are worked out from it.

    Examples
    --------
    >>> @fa.activation
    ... def starrelu(x, scale=0.8944, shift=-0.4472):
    ...     return scale * np.maximum(x, 0) ** 2 + shift
    >>> starrelu.value_and_grad(np.array([-1.0, 3.0]), scale=1, shift=0)
    (array([0., 9.]), array([0., 6.]))
    """
    if function is None:
        return partial(activation, grad=grad)
    if not callable(function):
        raise TypeError(f"function is of type {type(function).__name__}, but must be callable")
    recording = imported("fastact.custom.tracing").record(function, grad)
    module = getattr(function, "__module__", None) or "__main__"
    qualname = getattr(function, "__qualname__", recording.name)
    made = CustomActivation(os.urandom(16), recording, module, qualname)
    made._functions = function, grad
    return made


@lru_cache(32)
def _activation_from(function: Function, grad: Function | None) -> Activation:
    return activation(function, grad=grad)


# Pickles name these, and must outlive the package's layout.
activation.__module__ = _activation_from.__module__ = "fastact"
