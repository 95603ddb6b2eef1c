"""The forms of the losses."""

from collections.abc import Callable
from functools import partial
from math import nan
from typing import Any, NamedTuple

from fastact.catalogue import losses
from fastact.expr import graph
from fastact.expr.elementary import weigh
from fastact.expr.form import Form, Number, Results, first
from fastact.expr.graph import Expr, seam


class LossForms(NamedTuple):
    """Each has a form for the loss, and then one that adds the gradient."""

    labels: tuple[Form, ...]
    smoothed_labels: tuple[Form, ...]
    probabilities: tuple[Form, ...]


def softmax_loss_forms() -> LossForms:
    def probabilities(
        logits: Expr, target: Expr, weight: Expr | None, kept: Expr, spread: Expr
    ) -> Results:
        (smoothed,) = seam(graph.fma(target, kept, spread))
        return _weighted(losses.softmax_cross_entropy(logits, smoothed), weight)

    def labels(
        logits: Expr,
        target: Expr,
        weight: Expr | None,
        position: Expr,
        classes: Expr,
        ignore_index: Expr | None,
        **smoothing: Expr,
    ) -> Results:
        is_label = graph.same_index(position, target)
        loss, gradient = (
            probabilities(logits, graph.where(is_label, 1, 0), weight, **smoothing)
            if smoothing
            else _weighted(losses.one_hot_cross_entropy(logits, is_label), weight)
        )
        results = graph.where(graph.index_below(target, classes), loss, nan), gradient
        if ignore_index is None:
            return results
        is_ignored = graph.same_index(target, ignore_index)
        return graph.where(is_ignored, 0, results[0]), graph.where(is_ignored, 0, *seam(gradient))

    def forms(formula: Callable[..., Results], *more: str, **rest: Any) -> tuple[Form, ...]:
        inputs, optional = ("logits", "target", "weight", *more), ("weight", "ignore_index")
        shape: dict[str, Any] = {"optional": optional, "has_axis": True, "row_output": 0, **rest}
        return tuple(Form(first(n, formula), inputs, outputs=n, **shape) for n in (1, 2))

    smoothing, more = (Number("kept"), Number("spread")), ("position", "classes", "ignore_index")
    labelled = partial(
        forms, labels, *more, indices=("target", *more), per_row=("target", "weight", *more[1:])
    )
    return LossForms(
        labelled(),
        labelled(numbers=smoothing),
        forms(probabilities, numbers=smoothing, per_row=("weight",), reread=("target",)),
    )


def sigmoid_loss_forms() -> tuple[Form, ...]:
    """The loss, with no derivative, one and two."""

    def up_to(order: int, logits: Expr, target: Expr, weight: Expr | None) -> Results:
        return _weighted(losses.sigmoid_cross_entropy(logits, target)[: order + 1], weight)

    inputs = ("logits", "target", "weight")
    return tuple(
        Form(partial(up_to, n), inputs, outputs=n + 1, optional=("weight",)) for n in range(3)
    )


def _weighted(results: Results, weight: Expr | None) -> Results:
    return results if weight is None else tuple(weigh(weight, result) for result in results)
