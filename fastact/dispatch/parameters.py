"""The kinds of parameter. A formula declares one as a default: `beta: Expr = number(1.0)`."""

import inspect
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastact.expr.form import Number


class Scalar(NamedTuple):
    default: float | None
    may_be_zero: bool
    may_be_infinite: bool


class Choice(NamedTuple):
    default: str
    options: Mapping[Any, str]


class Learned(NamedTuple):
    default: float


def number(default: float | None, *, zero: bool = True, infinite: bool = False) -> Any:
    """A run-time scalar, which may or may not be 0 or infinite. A default of None is +inf."""
    return Scalar(default, zero, infinite)


def choice(default: str, *others: str, aliases: Mapping[bool, str]) -> Any:
    """A word that picks a variant of the formula. Each variant has its own kernels."""
    return Choice(default, dict([*((word, word) for word in (default, *others)), *aliases.items()]))


def learned(default: float) -> Any:
    """An array that broadcasts against x."""
    return Learned(default)


class Parameters:
    """The parameters that a formula declares after x."""

    def __init__(self, formula: Callable[..., Any]) -> None:
        _, *declared = inspect.signature(formula).parameters.values()
        self._function = formula.__name__
        self._kinds = {parameter.name: parameter.default for parameter in declared}
        self.numbers = tuple(
            Number(name, kind.may_be_zero, kind.may_be_infinite)
            for name, kind in self._kinds.items()
            if isinstance(kind, Scalar)
        )
        self.learned = tuple(n for n, kind in self._kinds.items() if isinstance(kind, Learned))

    @property
    def signature(self) -> inspect.Signature:
        """That of the plain call."""
        new = inspect.Parameter
        own = [new(n, new.POSITIONAL_OR_KEYWORD, default=k.default) for n, k in self._kinds.items()]
        common = [new(name, new.KEYWORD_ONLY, default=None) for name in ("bias", "out")]
        return inspect.Signature([new("x", new.POSITIONAL_OR_KEYWORD), *own, *common])

    def read(
        self, args: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[tuple[tuple[str, str], ...], tuple[float, ...], tuple[Any, ...]]:
        """Check a call's parameters, and sort them into choices, numbers and learned arrays."""
        given = dict(zip(self._kinds, args, strict=False)) | named
        if len(given) < len(args) + len(named) or not named.keys() <= self._kinds.keys():
            raise self._misuse(args, named)
        choices, numbers, arrays = [], list[float](), []
        for name, kind in self._kinds.items():
            value = given.get(name, kind.default)
            if isinstance(kind, Choice):
                choices.append((name, _read_choice(name, kind, value)))
            elif isinstance(kind, Learned):
                arrays.append(given.get(name, np.asarray(kind.default)))
            elif value is None and kind.default is None:
                numbers.append(math.inf)
            else:
                numbers.append(read_number(self.numbers[len(numbers)], value))
        return tuple(choices), tuple(numbers), tuple(arrays)

    def _misuse(self, args: tuple[Any, ...], named: dict[str, Any]) -> TypeError:
        problem = "too many positional arguments"
        try:
            self.signature.bind(None, *args, **named)
        except TypeError as error:
            problem = str(error)
        return TypeError(f"{self._function}{self.signature}: {problem}")


def read_number(rule: Number, given: Any) -> float:
    if isinstance(given, np.ndarray) or not isinstance(given, float | Real | np.bool_):
        hint = ", and an output goes in out=" if isinstance(given, np.ndarray) else ""
        raise TypeError(f"{rule.name} is of type {type(given).__name__}, but must be a real number{hint}")
    try:
        value = float(given)
    except OverflowError:
        value = math.inf if given > 0 else -math.inf
    if not rule.allows(value):
        raise ValueError(f"{rule.name} is {value}, but must be {rule.requirement}")
    return value


def _read_choice(name: str, parameter: Choice, given: Any) -> str:
    is_word = isinstance(given, str | bool | np.bool_)
    if is_word and given in parameter.options:
        return parameter.options[given]
    options = ", ".join(map(repr, parameter.options))
    shown = repr(given) if is_word else f"of type {type(given).__name__}"
    raise (ValueError if is_word else TypeError)(f"{name} is {shown}, but must be one of {options}")
