"""What a user's function is called on. NumPy hands it each operation, and it records them."""

from __future__ import annotations

import inspect
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from fastact.custom.nodes import Inner, Node, recorded
from fastact.custom.operations import COMPARISONS, OPERATIONS

ALLOWED = (
    "arithmetic, comparisons, **, np.where, clip, maximum, minimum, abs, sign, sqrt, square, exp, "
    "expm1, log, log1p, logaddexp, tanh, scipy.special.erf, erfc, expit, or a fastact activation"
)
_LOGICAL = {
    "invert": "logical_not",
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "bitwise_xor": "not_equal",
}
_ON_CONDITIONS = {"add": "logical_or", "multiply": "logical_and"}


def refuse(what: str, instead: str = f"it with {ALLOWED}") -> NoReturn:
    raise TypeError(f"an activation cannot use {what}: write {instead}")


class Symbol(NDArrayOperatorsMixin):
    def __init__(self, node: Node) -> None:
        self._node = node

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **options: Any) -> Symbol:
        name, operands, outs = ufunc.__name__, tuple(map(node_of, given)), options.pop("out", ())
        name = _LOGICAL.get(name, name)
        if all(operand.what in COMPARISONS for operand in operands):
            name = _ON_CONDITIONS.get(name, name)
        if method != "__call__" or name not in OPERATIONS:
            refuse(name if method == "__call__" else f"{name}.{method}")
        if options or not all(isinstance(out, Symbol) for out in outs):
            refuse(f"{name} with {next(iter(options), 'out')}=", "the plain call")
        result: Symbol = outs[0] if outs else Symbol(self._node)
        result._node = recorded(name, *operands)
        return result

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function is np.where and len(given) == 3:
            return Symbol(Node("where", *map(node_of, given)))
        if function is np.clip:
            return Symbol.clip(*given, **{k.removeprefix("a_"): v for k, v in named.items()})
        refuse(f"np.{function.__name__}")

    def clip(self: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
        raised = np.positive(Symbol(node_of(self))) if min is None else np.maximum(self, min)
        return np.positive(raised, out=out) if max is None else np.minimum(raised, max, out=out)

    def _activated(self, f: Any, order: int, given: Any, named: dict[str, Any]) -> Symbol:
        """A fastact activation of this, or its derivative."""
        bound = inspect.signature(f).bind(self, *given, **named)
        bound.apply_defaults()
        _, *own, (_, bias), (_, out) = bound.arguments.items()
        nodes = {name: value._node for name, value in own if isinstance(value, Symbol)}
        if out is not None or any(node.varies for node in nodes.values()):
            refuse(f"{f.__name__} with out=, or with a parameter that depends on x", "it without")
        checked = f._parameters.by_name({name: value for name, value in own if name not in nodes})
        words = {name: value for name, value in checked.items() if isinstance(value, str)}
        nodes = {name: node_of(v) for name, v in checked.items() if name not in words} | nodes
        rule = Inner(f, order, tuple(words.items()), tuple(nodes))
        x = node_of(self if bias is None else self + bias)
        return Symbol(Node(rule, x, *nodes.values(), order=order))

    def __bool__(self) -> NoReturn:
        refuse(
            "if, and, or, not, max or min on x or a parameter", "np.where(condition, a, b), & or |"
        )

    def __float__(self) -> NoReturn:
        refuse("float() or the math module", "NumPy's function, as in np.exp(x)")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        refuse("np.array or np.asarray", "x as it is")

    def __getitem__(self, *_: Any) -> NoReturn:
        refuse("indexing", "np.where(condition, a, b)")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f".{name}")

    def __copy__(self) -> Symbol:
        return Symbol(self._node)

    __int__ = __index__ = __round__ = __float__
    __setitem__ = __len__ = __iter__ = __getitem__


def node_of(given: Any) -> Node:
    if isinstance(given, Symbol):
        return given._node
    if isinstance(given, np.ndarray) and given.ndim == 0:
        given = given[()]
    if not isinstance(given, Real | np.bool_):
        refuse(f"a value of type {type(given).__name__}", "a real number, or a parameter")
    return Node(float(given))
