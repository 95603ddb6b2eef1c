"""The record of what a user's function did, and its jet."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from math import inf
from operator import attrgetter
from typing import Any, NamedTuple

from fastact.custom.jets import Jet, chain, jet
from fastact.custom.operations import OPERATIONS, in_seams
from fastact.expr.graph import Expr, constant, needs_first


class Node:
    """An operation's name or rule, on operands. Or with none: "x", a number or a parameter."""

    def __init__(self, what: Any, *operands: Node, order: int = 0) -> None:
        self.what, self.operands = what, operands
        self.varies: bool = what == "x" or any(operand.varies for operand in operands)
        used = [operand.orders_used for operand in operands]
        self.orders_used: int = self.varies * order + max(used, default=0)
        """How many of the three derivatives that activations have are used up by `.grad`."""


class Named(NamedTuple):
    parameter: str


class Inner(NamedTuple):
    """The rule for a fastact activation, or its derivative, of x and the named parameters."""

    activation: Any
    order: int
    words: tuple[tuple[str, str], ...]
    names: tuple[str, ...]

    def __call__(self, x: Jet, *parameters: Jet) -> Jet:
        numbers = {name: given[0] for name, given in zip(self.names, parameters, strict=True)}
        formula = partial(self.activation._definition.formula, **dict(self.words), **numbers)
        results = in_seams(formula, x[0])
        return chain((*results, *[constant(0, x[0])] * (self.order > 0) * 2)[self.order : 4], x)


def recorded(name: str, *operands: Node) -> Node:
    """The usual spellings of softplus and sigmoid become those, which never overflow."""
    last = operands[-1]
    if name == "log1p" and last.what == "exp":
        return Node("softplus", *last.operands)
    if name == "log" and (argument := _in_one_plus_exp(last)):
        return Node("softplus", argument)
    if name == "divide" and (argument := _in_one_plus_exp(last)):
        first = operands[0]
        if first.what == "exp" and first.operands == (argument,):
            return Node("expit", argument)
        return Node("multiply", first, Node("expit", Node("negative", argument)))
    return Node(name, *operands)


def _in_one_plus_exp(node: Node) -> Node | None:
    if node.what == "add" and {operand.what for operand in node.operands} == {1, "exp"}:
        return next(operand.operands[0] for operand in node.operands if operand.operands)
    return None


def jet_of(root: Node, x: Expr, parameters: Mapping[str, Expr]) -> Jet:
    def of(what: Any, operands: list[Jet]) -> Jet:
        if isinstance(what, float):
            return jet(constant(what * inf if abs(what) >= _overflow(x) else what, x))
        if isinstance(what, Inner):
            return what(*operands)
        if operands:
            return OPERATIONS[what](*operands)
        return jet(x, 1) if what == "x" else jet(parameters[what.parameter])

    jets: dict[Node, Jet] = {}
    for node in needs_first([root], attrgetter("operands")):
        jets[node] = of(node.what, [jets[operand] for operand in node.operands])
    return jets[root]


def _overflow(x: Expr) -> float:
    return 2.0**128 - 2.0**103 if x.format.bits == 32 else inf
