"""`Activation`: a catalogue entry, made callable on arrays."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fastact.catalogue.definition import Elementwise
from fastact.dispatch.calls import Calls
from fastact.dispatch.parameters import Parameters
from fastact.dispatch.public import Public
from fastact.dispatch.ufuncs import ufunc_of
from fastact.forms.elementwise import ElementwiseForms, elementwise_forms
from fastact.guide.properties import Properties, properties_of


class Activation(Public, Calls):
    """An element-wise function with its derivatives.

    Every call takes the function's own parameters, and also:

    bias : array_like, optional
        Added to `x` first. The two broadcast.
    out : ndarray, optional
        Takes the result, whose shape and type it must have. It may be an input.
    """

    def __init__(self, definition: Elementwise) -> None:
        self._definition = definition
        self._parameters = parameters = Parameters(definition.formula, definition.check)
        self.__signature__ = parameters.signature
        self._publish(definition.formula.__name__, definition.formula.__doc__)
        Calls.__init__(self, parameters)

    @cached_property
    def ufunc(self) -> np.ufunc:
        """f as a NumPy ufunc, at the default parameters. It needs Numba."""
        return ufunc_of(self, is_grad=False)

    @cached_property
    def grad_ufunc(self) -> np.ufunc:
        """f' as a NumPy ufunc, at the default parameters. It needs Numba."""
        return ufunc_of(self, is_grad=True)

    @cached_property
    def properties(self) -> Properties:
        """Its range, slope and so on at the default parameters, worked out from the function."""
        return properties_of(self)

    def _forms(self, choices: tuple[str, ...]) -> ElementwiseForms:
        return elementwise_forms(self._definition, choices)

    def _through_ufunc(self, executor: Any, inputs: tuple[Any, ...], numbers: Any) -> Any:
        """The call as a ufunc's, which is all that an unknown container can take, or else None."""
        choices, defaults, learned = self._parameters.read((), {})
        usual, (x, bias, *rest) = self._executors(choices), inputs
        is_usual = executor in (usual.value, usual.grad[0]) and numbers == defaults and bias is None
        if not is_usual or not all(
            np.shape(a) == () and a == b for a, b in zip(rest, learned, strict=True)
        ):
            return None
        return (self.ufunc if executor is usual.value else self.grad_ufunc)(x)

    def _require_slope_from_output(self, numbers: tuple[float, ...], named: dict[str, Any]) -> None:
        from_output, ambiguous = self._definition.from_output, self._definition.ambiguous
        if from_output is None or (ambiguous and ambiguous(*numbers)):
            settings = ", ".join(f"{name}={value!r}" for name, value in named.items())
            function = f"{self.__name__}({settings})" if from_output else self.__name__
            raise ValueError(f"y= does not determine the slope of {function}: pass the input as x=")


class LearnedActivation(Activation):
    """An activation with a learned array, whose gradient `backward` returns as well."""

    if TYPE_CHECKING:

        def backward(self, dy: Any, **named: Any) -> tuple[Any, Any]: ...  # type: ignore[override]


def require_activation(f: object) -> None:
    if not isinstance(f, Activation):
        raise TypeError(f"f is of type {type(f).__name__}, but must be a fastact.Activation")


def activation_of(definition: Elementwise) -> Activation:
    return (LearnedActivation if definition.learned_slope else Activation)(definition)
