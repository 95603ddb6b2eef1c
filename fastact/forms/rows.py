"""The forms of functions along an axis."""

from functools import partial
from math import inf
from typing import Any, NamedTuple

from fastact.catalogue import rows
from fastact.catalogue.definition import AlongRows
from fastact.expr import graph
from fastact.expr.elementary import weigh
from fastact.expr.form import Form, Number, Results, first
from fastact.expr.graph import Expr, seam

SCALE = Number("scale", is_usually_one=True)


class RowForms(NamedTuple):
    value: Form
    backward: Form
    backward_from_output: Form


_row_form = partial(
    Form, numbers=(SCALE,), optional=("bias", "where"), masks=("where",), has_axis=True
)


def row_forms(definition: AlongRows) -> RowForms:
    def value(where: Expr | None, **rest: Any) -> Results:
        # Masked again, for the sake of rows with a NaN.
        return (_masked(definition.formula(_logits(where, **rest)), where, definition.masked),)

    def backward(dy: Expr, scale: Expr, where: Expr | None, **rest: Any) -> Results:
        (dy,) = seam(_masked(dy, where, 0)) if where is not None else (dy,)
        return _in_x(definition.backward(dy, _logits(where, scale=scale, **rest)), scale, where)

    def from_output(y: Expr, dy: Expr, scale: Expr, where: Expr | None) -> Results:
        if where is not None:
            dy, y = seam(_masked(dy, where, 0), _masked(y, where, definition.masked))
        return _in_x(definition.from_output(dy, y), scale, where)

    return RowForms(
        _row_form(value, ("x", "bias", "where")),
        _row_form(backward, ("x", "bias", "where", "dy"), reread=("dy",)),
        _row_form(from_output, ("y", "where", "dy")),
    )


class ReductionForms(NamedTuple):
    value: Form
    value_and_grad: Form
    backward: Form


def logsumexp_forms(keepdims: bool) -> ReductionForms:
    def both(scale: Expr, where: Expr | None, dy: Expr | None = None, **rest: Any) -> Results:
        value, gradient = rows.logsumexp(_logits(where, scale=scale, **rest))
        return value, *_in_x(gradient if dy is None else weigh(gradient, dy), scale, where)

    form, inputs = partial(_row_form, keepdims=keepdims), ("x", "bias", "where")
    return ReductionForms(
        form(first(1, both), inputs, row_output=0),
        form(both, inputs, outputs=2, row_output=0),
        form(lambda **given: both(**given)[1:], (*inputs, "dy"), per_row=("dy",)),
    )


def _logits(where: Expr | None, x: Expr, scale: Expr, bias: Expr | None) -> Expr:
    scaled = scale * x if bias is None else graph.fma(scale, x, bias)
    return seam(_masked(scaled, where, -inf))[0]


def _in_x(dlogits: Expr, scale: Expr, where: Expr | None) -> Results:
    if where is None:
        return (scale * dlogits,)
    return (_masked(seam(scale * dlogits)[0], where, 0),)


def _masked(values: Expr, mask: Expr | None, fill: float) -> Expr:
    return values if mask is None else graph.where(mask, values, fill)
