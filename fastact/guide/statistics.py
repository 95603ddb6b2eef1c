"""Figures for each unit of a layer. They are kernels, so they need no temporary on any device."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fastact.dispatch.activation import Activation
from fastact.dispatch.public import Public
from fastact.expr.form import Form, Number
from fastact.expr.graph import Expr, at_least, constant, equal, row_sum, sqrt
from fastact.expr.graph import where as pick

# Each is a function of one term's mean, from y, the slope and a number.
FIGURES: dict[str, tuple[Callable[..., Expr], Callable[[Expr], Expr]]] = {
    "alive": (lambda y, slope, _: pick(equal(slope, 0), 0, 1), lambda share: pick(share > 0, 1, 0)),
    "flat": (lambda y, slope, _: pick(equal(slope, 0), 1, 0), abs),
    "faint": (lambda y, slope, limit: pick(abs(slope) < limit, 1, 0), abs),
    "mean": (lambda y, slope, _: y, lambda mean: mean),
    "spread": (lambda y, slope, mean: (y - mean) * (y - mean), sqrt),
    "gain": (lambda y, slope, _: slope * slope, sqrt),
}


class Statistics(Public):
    def __init__(self, f: Activation) -> None:
        self._f = f

    def __reduce__(self) -> Any:
        return statistics_of, (self._f,)

    def __call__(self, figure: str, z: Any, samples: tuple[int, ...], number: float = 0) -> Any:
        """One for each unit, in float64 on the host. "present" is its count times the number."""
        found = self._executors(figure)[0].run((z, None), (float(number),), None, samples)
        return _on_host(found)

    def _forms(self, figure: str) -> Any:
        numbers = (Number("number", may_be_infinite=True),)
        shape: dict[str, Any] = {"has_axis": True, "row_output": 0, "masks": ("where",)}
        return (
            Form(
                partial(self._formula, figure),
                ("z", "where"),
                numbers,
                optional=("where",),
                **shape,
            ),
        )

    def _formula(self, figure: str, z: Expr, where: Expr | None, number: Expr) -> tuple[Expr]:
        defaults = self._f._parameters.by_name({})
        given = {k: v if isinstance(v, str) else constant(v, z) for k, v in defaults.items()}
        y, slope, *_ = self._f._definition.formula(z, **given)

        def total(term: Expr) -> Expr:
            return row_sum(term if where is None else pick(where, term, 0))

        count = total(constant(1.0, z))
        if figure == "present":
            return (count * number,)
        term, finish = FIGURES[figure]
        return (finish(total(term(y, slope, number)) / at_least(count, 1)),)


def statistics_of(f: Activation) -> Statistics:
    """One for each activation, so that its kernels compile once in a process."""
    found: Statistics = vars(f).setdefault("_statistics", Statistics(f))
    return found


def _on_host(found: Any) -> Any:
    kind = type(found)  # since a column's name is an attribute too
    if hasattr(kind, "copy_to_host"):
        found = found.copy_to_host()
    elif hasattr(kind, "is_cuda"):
        found = found.double().cpu().numpy()
    elif hasattr(kind, "__cuda_array_interface__"):
        found = found.get()
    elif hasattr(kind, "compute"):
        found = found.compute()
    elif hasattr(kind, "fillna"):
        found = found.fillna(np.nan).astype(float)
    return np.array(np.ma.filled(found, 0), float, ndmin=1)
