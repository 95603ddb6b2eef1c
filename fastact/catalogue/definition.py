"""How a catalogue entry is written.

A formula declares each parameter through its default, as in `beta: Expr = number(1.0)`.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from fastact.expr.form import Number
from fastact.expr.graph import Expr

if TYPE_CHECKING:
    from fastact.dispatch.activation import Activation, LearnedActivation

type Formula = Callable[..., tuple[Expr, ...]]


class Elementwise(NamedTuple):
    formula: Formula
    """From x and the parameters: the value, and up to three derivatives. Those left out are 0."""
    from_output: Callable[..., Expr] | None = None
    """The slope again, from the value y and the parameters."""
    ambiguous: Callable[..., bool] | None = None
    """From the parameters as floats: whether y then fails to determine the slope."""
    check: Callable[..., None] | None = None
    """From the same: raises if they make no sense together."""
    learned_slope: Callable[..., Expr] | None = None
    """From x and the parameters: the derivative in the learned one."""

    def declared(self, kind: type) -> dict[str, Any]:
        """The parameters of one kind, by name."""
        parameters = inspect.signature(self.formula).parameters.values()
        return {p.name: p.default for p in parameters if isinstance(p.default, kind)}

    @property
    def numbers(self) -> tuple[Number, ...]:
        return tuple(s.rule._replace(name=name) for name, s in self.declared(Scalar).items())

    @property
    def variants(self) -> list[tuple[str, ...]]:
        """Every combination of choices."""
        choices = self.declared(Choice).values()
        return list(product(*(dict.fromkeys(choice.options.values()) for choice in choices)))


class AlongRows(NamedTuple):
    formula: Callable[[Expr], Expr]
    """The value, from the logits."""
    backward: Callable[[Expr, Expr], Expr]
    """The gradient in the logits, from dy and the logits."""
    from_output: Callable[[Expr, Expr], Expr]
    """The same, from dy and y."""
    masked: float
    """The value of an entry that takes no part."""


# The first two are annotated with what `fastact` makes of an entry, for users' type checkers.


def elementwise(**rest: Any) -> "Callable[[Formula], Activation]":
    return partial(Elementwise, **rest)  # type: ignore[return-value]


def with_learned(**rest: Any) -> "Callable[[Formula], LearnedActivation]":
    return partial(Elementwise, **rest)  # type: ignore[return-value]


def along_rows(**rest: Any) -> Callable[[Callable[[Expr], Expr]], AlongRows]:
    return partial(AlongRows, **rest)


class Scalar(NamedTuple):
    default: float | None
    rule: Number


class Choice(NamedTuple):
    default: str
    options: Mapping[Any, str]


class Learned(NamedTuple):
    default: float


def number(
    default: float | None, *, zero: bool = True, infinite: bool = False, lowest: float = -inf
) -> Any:
    """A run-time scalar, which may or may not be 0 or infinite. A default of None is +inf."""
    return Scalar(default, Number("", zero, infinite, lowest, is_usually_one=default == 1))


def choice(*words: str, aliases: Mapping[bool, str]) -> Any:
    """A word that picks a variant of the formula, the first by default."""
    return Choice(words[0], dict([*zip(words, words, strict=True), *aliases.items()]))


def learned(default: float) -> Any:
    """An array that broadcasts against x, and gets a gradient of its own."""
    return Learned(default)
