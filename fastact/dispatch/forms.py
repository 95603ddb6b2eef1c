"""The call forms. Bias, masks, `dy` and the choice of outputs wrap any formula here, once."""

from functools import partial
from math import inf
from typing import Any, NamedTuple

from fastact.catalogue.definition import AlongRows, Choice, Elementwise, Learned
from fastact.expr import graph
from fastact.expr.form import Form, Number
from fastact.expr.graph import Expr, seam

SCALE = Number("scale")


class ElementwiseForms(NamedTuple):
    value: Form
    grad: Form
    value_and_grad: Form
    backward: Form
    backward_from_output: Form


class RowForms(NamedTuple):
    value: Form
    backward: Form
    backward_from_output: Form


def elementwise_forms(definition: Elementwise, choices: tuple[str, ...]) -> ElementwiseForms:
    chosen = dict(zip(definition.declared(Choice), choices, strict=True))
    numbers, learned = definition.numbers, tuple(definition.declared(Learned))

    def at(x: Expr, bias: Expr | None, **parameters: Expr) -> tuple[Expr, ...]:
        return definition.formula(x if bias is None else seam(x + bias), **chosen, **parameters)

    def backward(dy: Expr, **rest: Any) -> tuple[Expr, ...]:
        _, slope, *learned_slopes = at(**rest)
        # An element that does not depend on the parameter has no say, even with an infinite dy.
        terms = (graph.where(graph.equal(s, 0), 0, dy * s) for s in learned_slopes)
        return dy * seam(slope), *map(graph.row_sum, terms)

    def backward_from_output(y: Expr, dy: Expr, **parameters: Expr) -> tuple[Expr]:
        assert definition.from_output is not None
        return (dy * definition.from_output(y, **parameters),)

    inputs = ("x", "bias", *learned)
    return ElementwiseForms(
        Form(lambda **given: at(**given)[:1], inputs, numbers),
        Form(lambda **given: at(**given)[1:2], inputs, numbers),
        Form(lambda **given: at(**given)[:2], inputs, numbers, outputs=2),
        Form(
            backward,
            ("x", "bias", "dy", *learned),
            numbers,
            outputs=1 + len(learned),
            summed_to=next(iter(learned), None),
        ),
        Form(backward_from_output, ("y", "dy"), numbers),
    )


def row_forms(definition: AlongRows) -> RowForms:
    def logits(x: Expr, scale: Expr, bias: Expr | None, where: Expr | None) -> Expr:
        scaled = scale * x if bias is None else graph.fma(scale, x, bias)
        return seam(_masked(scaled, where, -inf))

    def value(where: Expr | None, **rest: Any) -> tuple[Expr]:
        # Masked again, for the sake of rows with a NaN.
        return (_masked(definition.formula(logits(where=where, **rest)), where, 0),)

    def backward(dy: Expr, scale: Expr, where: Expr | None, **rest: Any) -> tuple[Expr]:
        dlogits = definition.backward(dy, logits(scale=scale, where=where, **rest))
        return (_masked(scale * dlogits, where, 0),)

    def backward_from_output(y: Expr, dy: Expr, scale: Expr, where: Expr | None) -> tuple[Expr]:
        return (scale * definition.from_output(dy, _masked(y, where, 0)),)

    form = partial(
        Form, numbers=(SCALE,), optional=("bias", "where"), masks=("where",), has_axis=True
    )
    return RowForms(
        form(value, ("x", "bias", "where")),
        form(backward, ("x", "bias", "where", "dy")),
        form(backward_from_output, ("y", "where", "dy")),
    )


def _masked(values: Expr, mask: Expr | None, fill: float) -> Expr:
    return values if mask is None else graph.where(mask, values, fill)
