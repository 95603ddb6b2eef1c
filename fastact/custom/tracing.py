"""From a user's function to a definition."""

import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

from fastact.catalogue.definition import Elementwise, number
from fastact.custom.nodes import Node, jet_of
from fastact.custom.symbols import Symbol, node_of, refuse
from fastact.expr.elementary import keep_nan
from fastact.expr.graph import Expr

Parameter = inspect.Parameter
MOST_PARAMETERS = 32  # MAX_NUMBERS, in job.pxd
RESERVED = ("x", "y", "dy", "bias", "out", "order", "gate", "up")


def definition_of(function: Callable[..., Any], grad: Callable[..., Any] | None) -> Elementwise:
    """Both are called once, here. So a later change to what they refer to changes nothing."""
    own = _parameters(function)
    value, slope = (f and _record(f, own) for f in (function, grad))
    assert value
    if (slope.orders_used - 1 if slope else value.orders_used) > 0:
        refuse("a derivative of an activation, which lacks a fourth", "that derivative's formula")

    def formula(x: Expr, /, **parameters: Expr) -> tuple[Expr, ...]:
        found = jet_of(value, x, parameters)
        terms = (found[0], *jet_of(slope, x, parameters)[:3]) if slope else found
        return tuple(keep_nan(x, term) for term in terms)

    x = Parameter("x", Parameter.POSITIONAL_OR_KEYWORD)
    declared = [Parameter(p.name, p.kind, default=number(p.default, infinite=True)) for p in own]
    vars(formula)["__signature__"] = inspect.Signature([x, *declared])
    formula.__name__, formula.__doc__ = (
        getattr(function, "__name__", "activation"),
        function.__doc__,
    )
    return Elementwise(formula)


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
    return given[1:]


def _record(function: Callable[..., Any], own: list[Parameter]) -> Node:
    return node_of(function(Symbol(Node("x")), **{p.name: Symbol(Node(p.name)) for p in own}))
