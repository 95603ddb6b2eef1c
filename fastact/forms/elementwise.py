"""The forms of an activation, and of its gated unit."""

from functools import partial
from typing import Any, NamedTuple

from fastact.catalogue.definition import Choice, Elementwise, Learned
from fastact.expr import graph
from fastact.expr.elementary import is_normal, keep_nan, weigh
from fastact.expr.form import Form, Results
from fastact.expr.graph import Expr, seam, seams_by_order

ORDERS = (1, 2, 3)


class ElementwiseForms(NamedTuple):
    value: Form
    grad: tuple[Form, ...]
    """For each order."""
    value_and_grad: tuple[Form, ...]
    backward: Form
    backward_from_output: Form | None
    gated: Form
    gated_backward: Form


def elementwise_forms(definition: Elementwise, choices: tuple[str, ...]) -> ElementwiseForms:
    chosen = dict(zip(definition.declared(Choice), choices, strict=True))
    numbers, learned = definition.numbers, tuple(definition.declared(Learned))

    def up_to(order: int, x: Expr, bias: Expr | None = None, **parameters: Expr) -> Results:
        z = _biased(x, bias)
        results = (*definition.formula(z, **chosen, **parameters), *[keep_nan(z, 0)] * 2)
        return seams_by_order(*results)[: order + 1]

    def grad(order: int, **given: Any) -> Results:
        return up_to(order, **given)[-1:]

    def backward(dy: Expr, x: Expr, bias: Expr | None, **parameters: Expr) -> Results:
        z = _biased(x, bias)
        dx = dy * up_to(1, z, None, **parameters)[1]
        if definition.learned_slope is None:
            return (dx,)
        # An element that does not depend on the parameter has no say, even with an infinite dy.
        return dx, graph.row_sum(weigh(definition.learned_slope(z, **parameters), dy))

    def from_output(y: Expr, dy: Expr, **parameters: Expr) -> Results:
        assert definition.from_output
        return (dy * definition.from_output(y, **parameters),)

    def gated(gate: Expr, up: Expr, **parameters: Expr) -> Results:
        return (up_to(0, gate, None, **parameters)[0] * up,)

    def gated_backward(gate: Expr, up: Expr, dy: Expr, **parameters: Expr) -> Results:
        value, slope = up_to(1, gate, None, **parameters)
        # Either order can leave the range on the way to an ordinary result.
        both = up * dy
        is_safe = is_normal(graph.where(graph.equal(up, 0), 1, both))
        return graph.where(is_safe, slope * both, slope * dy * up), value * dy

    inputs = ("x", "bias", *learned)
    sums: dict[str, Any] = (
        {"outputs": 2, "row_output": 1, "summed_to": learned[0]} if learned else {}
    )
    return ElementwiseForms(
        Form(partial(up_to, 0), inputs, numbers),
        tuple(Form(partial(grad, n), inputs, numbers) for n in ORDERS),
        tuple(Form(partial(up_to, n), inputs, numbers, outputs=n + 1) for n in ORDERS),
        Form(backward, ("x", "bias", "dy", *learned), numbers, **sums),
        definition.from_output and Form(from_output, ("y", "dy"), numbers),
        Form(gated, ("gate", "up", *learned), numbers),
        Form(gated_backward, ("gate", "up", "dy", *learned), numbers, outputs=2),
    )


def _biased(x: Expr, bias: Expr | None) -> Expr:
    return x if bias is None else seam(x + bias)[0]
