"""`Activation`: the calls that every element-wise function has."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, overload

from fastact.dispatch.forms import Forms, Formula
from fastact.dispatch.parameters import Parameters
from fastact.dispatch.public import Floats, Public

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from fastact.expr.graph import Expr

Bound = tuple[Forms, tuple[float, ...], tuple[Any, ...]]
"""A call's parameters, sorted into its variant, its numbers and its learned arrays."""


class Activation(Public):
    """An element-wise function with its derivative.

    Every call takes the function's own parameters, and also:

    bias : array_like, optional
        Added to `x` first. The two broadcast.
    out : ndarray, optional
        Takes the result, whose shape and type it must have. It may be an input.
    """

    def __init__(
        self,
        formula: Formula,
        from_output: Callable[..., Expr] | None = None,
        ambiguous: Callable[..., bool] | None = None,
    ) -> None:
        super().__init__(formula)
        self._parameters = parameters = Parameters(formula)
        self._from_output, self._ambiguous = from_output, ambiguous

        @cache
        def variant(choices: tuple[tuple[str, str], ...]) -> Forms:
            chosen = partial(formula, **dict(choices))
            return Forms(chosen, from_output, parameters.numbers, parameters.learned)

        def bind(*args: Any, **named: Any) -> Bound:
            choices, numbers, learned = parameters.read(args, named)
            return variant(choices), numbers, learned

        self._defaults = bind()
        self._bind_afresh, self._bind_again = bind, lru_cache(maxsize=32, typed=True)(bind)

    @property
    def __signature__(self) -> inspect.Signature:
        return self._parameters.signature

    # fmt: off
    @overload
    def __call__(self, x: Floats, *args: Any, **named: Any) -> Floats: ...
    @overload
    def __call__(self, x: float, *args: Any, **named: Any) -> np.float64: ...
    @overload
    def __call__(self, x: ArrayLike, *args: Any, **named: Any) -> NDArray[np.float64]: ...
    # fmt: on
    def __call__(self, x: Any, *args: Any, bias: Any = None, out: Any = None, **named: Any) -> Any:
        """f(x + bias)."""
        forms, numbers, learned = self._bind(args, named) if args or named else self._defaults
        return forms.value.run((x, bias) + learned, numbers, out)

    # fmt: off
    @overload
    def grad(self, x: Floats, *args: Any, **named: Any) -> Floats: ...
    @overload
    def grad(self, x: float, *args: Any, **named: Any) -> np.float64: ...
    @overload
    def grad(self, x: ArrayLike, *args: Any, **named: Any) -> NDArray[np.float64]: ...
    # fmt: on
    def grad(
        self, x: Any, *args: Any, order: int = 1, bias: Any = None, out: Any = None, **named: Any
    ) -> Any:
        """f'(x + bias)."""
        if order != 1:
            raise _bad_order(order)
        forms, numbers, learned = self._bind(args, named) if args or named else self._defaults
        return forms.grad.run((x, bias) + learned, numbers, out)

    # fmt: off
    @overload
    def value_and_grad(self, x: Floats, *args: Any, **named: Any) -> tuple[Floats, Floats]: ...
    @overload
    def value_and_grad(
        self, x: float, *args: Any, **named: Any
    ) -> tuple[np.float64, np.float64]: ...
    @overload
    def value_and_grad(
        self, x: ArrayLike, *args: Any, **named: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    # fmt: on
    def value_and_grad(
        self, x: Any, *args: Any, order: int = 1, bias: Any = None, out: Any = None, **named: Any
    ) -> Any:
        """f(x + bias) and f'(x + bias), in one pass. `out` is a tuple of two."""
        if order != 1:
            raise _bad_order(order)
        forms, numbers, learned = self._bind(args, named) if args or named else self._defaults
        return forms.value_and_grad.run((x, bias) + learned, numbers, out)

    # fmt: off
    @overload
    def backward(self, dy: ArrayLike, *, x: Floats, **named: Any) -> Floats: ...
    @overload
    def backward(self, dy: ArrayLike, *, y: Floats, **named: Any) -> Floats: ...
    @overload
    def backward(self, dy: ArrayLike, **named: Any) -> Any: ...
    # fmt: on
    def backward(
        self, dy: Any, *, x: Any = None, y: Any = None, bias: Any = None, out: Any = None,
        **named: Any,
    ) -> Any:  # fmt: skip
        """dy * f', from exactly one of the input `x` and the output `y`.

        `y` serves where it determines the slope. If it has saturated, only `x` still has the tail.
        """
        forms, numbers, learned = self._bind((), named) if named else self._defaults
        if x is not None and y is None:
            return forms.backward.run((x, bias, dy) + learned, numbers, out)
        if x is not None or y is None or bias is not None:
            self._require_one_source(x, y, bias)
        if self._from_output is None or (self._ambiguous and self._ambiguous(*numbers)):
            settings = ", ".join(f"{name}={value!r}" for name, value in named.items())
            function = f"{self.__name__}({settings})" if self._from_output else self.__name__
            raise ValueError(f"y= does not determine the slope of {function}: pass the input as x=")
        return forms.backward_from_output.run((y, dy), numbers, out)

    def _bind(self, args: tuple[Any, ...], named: dict[str, Any]) -> Bound:
        try:
            return self._bind_again(*args, **named)
        except TypeError:
            pass  # an array cannot be a key, and deserves a better message than that
        return self._bind_afresh(*args, **named)


class LearnedActivation(Activation):
    """An activation whose one parameter is a learned array."""

    if TYPE_CHECKING:

        def backward(self, dy: ArrayLike, **named: Any) -> tuple[Any, Any]: ...  # type: ignore[override]

    def _bind(self, args: tuple[Any, ...], named: dict[str, Any]) -> Bound:
        if len(args) + len(named) == 1 and (args or self._parameters.learned[0] in named):
            return self._defaults[0], (), args or tuple(named.values())
        return self._bind_afresh(*args, **named)


def elementwise(
    from_output: Callable[..., Expr] | None = None, ambiguous: Callable[..., bool] | None = None
) -> Callable[[Formula], Activation]:
    """Make an activation from a formula for its value and slope.

    `from_output(y, <numbers>)` is the slope again, from the value, for `backward(y=...)`.
    `ambiguous(<numbers>)` says for which parameters the value does not determine it.
    """
    return partial(Activation, from_output=from_output, ambiguous=ambiguous)


def _bad_order(order: Any) -> ValueError:
    return ValueError(f"order is {order!r}, but must be 1")
