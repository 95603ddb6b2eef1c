"""From a user's function to a definition."""

import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastact.catalogue.definition import Elementwise, number
from fastact.custom.nodes import Named, Node, jet_of
from fastact.custom.symbols import Symbol, node_of, refuse
from fastact.expr.elementary import keep_nan
from fastact.expr.graph import Expr

Parameter = inspect.Parameter
MOST_PARAMETERS = 32  # MAX_NUMBERS, in job.pxd
RESERVED = ("x", "y", "dy", "bias", "out", "order", "gate", "up")


class Recording(NamedTuple):
    """All that an activation needs of the user's function, which may change afterwards."""

    name: str
    doc: str | None
    parameters: list[Parameter]
    value: Node
    slope: Node | None

    def definition(self) -> Elementwise:
        def formula(x: Expr, /, **parameters: Expr) -> tuple[Expr, ...]:
            found = jet_of(self.value, x, parameters)
            terms = (found[0], *jet_of(self.slope, x, parameters)[:3]) if self.slope else found
            return tuple(keep_nan(x, term) for term in terms)

        x = Parameter("x", Parameter.POSITIONAL_OR_KEYWORD)
        declared = [p.replace(default=number(p.default, infinite=True)) for p in self.parameters]
        vars(formula)["__signature__"] = inspect.Signature([x, *declared])
        formula.__name__, formula.__doc__ = self.name, self.doc
        return Elementwise(formula)


def record(function: Callable[..., Any], grad: Callable[..., Any] | None) -> Recording:
    own = [] if isinstance(function, np.ufunc) else _parameters(function)
    value, slope = _record(function, own), grad and _record(grad, own)
    if (slope.orders_used - 1 if slope else value.orders_used) > 0:
        refuse("a derivative of an activation, which lacks a fourth", "that derivative's formula")
    return Recording(
        getattr(function, "__name__", "activation"), function.__doc__, own, value, slope
    )


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    given = list(inspect.signature(function).parameters.values())
    if not given or given[0].kind > Parameter.POSITIONAL_OR_KEYWORD:
        raise TypeError("an activation takes no input: write x as its first argument")
    for p in given[1:]:
        if not isinstance(p.default, Real) or p.default != p.default:
            refuse(f"the parameter {p}", f"a real number as its default, as in {p.name}=1.0")
        if p.name in RESERVED or p.kind is Parameter.POSITIONAL_ONLY:
            refuse(f"{p.name} as a parameter", f"a keyword that is none of {', '.join(RESERVED)}")
    if len(given) - 1 > MOST_PARAMETERS:
        refuse(f"{len(given) - 1} parameters", f"at most {MOST_PARAMETERS}, and constants")
    return [p.replace(annotation=p.empty) for p in given[1:]]


def _record(function: Callable[..., Any], own: list[Parameter]) -> Node:
    return node_of(
        function(Symbol(Node("x")), **{p.name: Symbol(Node(Named(p.name))) for p in own})
    )
