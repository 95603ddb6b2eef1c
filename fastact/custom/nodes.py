"""The record of what a user's function did, and its jet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from math import inf

from fastact.custom.jets import Jet, jet
from fastact.custom.operations import OPERATIONS
from fastact.expr.graph import Expr, constant


class Node:
    """An operation's name or rule, on operands. Or with none: x, a parameter or a number."""

    def __init__(self, what: str | float | Callable[..., Jet], *operands: Node, order: int = 0):
        self.what, self.operands = what, operands
        self.varies: bool = what == "x" or any(operand.varies for operand in operands)
        self.orders_used: int = self.varies * order + max(
            (o.orders_used for o in operands), default=0
        )
        """How many of the three derivatives that activations have are used up by `.grad`."""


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
    @cache
    def of(node: Node) -> Jet:
        what = node.what
        if isinstance(what, float):
            return jet(constant(what * inf if abs(what) >= _overflow(x) else what, x))
        if callable(what):
            return what(*map(of, node.operands))
        if node.operands:
            return OPERATIONS[what](*map(of, node.operands))
        return jet(x, 1) if what == "x" else jet(parameters[what])

    return of(root)


def _overflow(x: Expr) -> float:
    return 2.0**128 - 2.0**103 if x.format.bits == 32 else inf
