"""The module of every loop that the catalogue needs. setup.py calls this."""

from collections.abc import Callable, Iterator
from itertools import product, starmap
from pathlib import Path
from typing import Any

from fastact.backends.cython.primitives import primitive_stage
from fastact.backends.cython.source import ROUTINES, loop_of
from fastact.backends.cython.stages import Stage, stages_of
from fastact.catalogue import entries
from fastact.catalogue.definition import AlongRows, Elementwise
from fastact.custom.operations import PREBUILT, in_seams
from fastact.expr.form import Form, first
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.graph import Expr, in_order
from fastact.expr.program import REDUCTIONS, trace
from fastact.forms.elementwise import elementwise_forms
from fastact.forms.losses import sigmoid_loss_forms, softmax_loss_forms
from fastact.forms.rows import logsumexp_forms, row_forms


def forms() -> Iterator[Form]:
    activations = entries(Elementwise).values()
    return _flattened((
        [elementwise_forms(entry, choices) for entry in activations for choices in entry.variants],
        map(row_forms, entries(AlongRows).values()),
        (logsumexp_forms(keepdims=False), softmax_loss_forms(), sigmoid_loss_forms()),
        starmap(_operation_forms, PREBUILT),
    ))  # fmt: skip


def module_text() -> str:
    stages = [pair for form in forms() for pair in _stages(form)]
    # The catalogue uses every primitive.
    nodes = (node for stage, _ in stages for node in in_order(stage.results, stage.sources))
    kinds = {(n.op, n.format): n for n in nodes if n.op not in ("seam", "remainder", *REDUCTIONS)}
    stages += [(stage, stage.results) for stage in map(primitive_stage, kinds.values())]
    loops = dict(loop_of(*pair) for pair in stages)
    addresses = ", ".join(f'"{name}": <size_t>{name}' for name in [*loops, *ROUTINES])
    fixed = [Path(__file__).with_name(name).read_text() for name in ("prelude.pxi", "take.pxi")]
    return "\n\n".join([*fixed, *loops.values(), f"ADDRESSES = {{{addresses}}}\n"])


def _operation_forms(formula: Callable[..., Any], arguments: int) -> list[Form]:
    """For users' activations."""

    def results(**inputs: Expr) -> tuple[Expr, ...]:
        return in_seams(formula, *inputs.values())

    return [Form(first(count, results), ("x", "p")[:arguments]) for count in (1, 2, 4)]


def _flattened(forms: Any) -> Iterator[Form]:
    for each in forms:
        yield from [each] if isinstance(each, Form) else _flattened(each or ())


def _stages(form: Form) -> Iterator[tuple[Stage, list[Expr]]]:
    """With the numbers that each can read."""
    options = [([name], []) if name in form.optional else ([name],) for name in form.inputs]
    # Half types compute in float32, with nowhere to park.
    ways = [(FLOAT32, True), (FLOAT64, True), *[(FLOAT32, False)] * form.has_axis]
    ways += [(FLOAT64, False)] * bool(form.reread)
    for (format, may_park), given in product(ways, product(*options)):
        program = trace(form, format, [name for names in given for name in names], may_park)
        for sweep, along in product(program.passes, (False, True)):
            for stage in stages_of(sweep, along).all:
                yield stage, program.numbers
