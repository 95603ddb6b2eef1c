"""The module of every loop that the catalogue needs. setup.py calls this."""

from collections.abc import Callable, Iterator
from itertools import product, starmap
from pathlib import Path
from typing import Any

from fastact.backends.cython.primitives import primitive_stage
from fastact.backends.cython.source import ROUTINES, loop_of
from fastact.backends.cython.stages import Stage, in_one_stage, stages_of
from fastact.catalogue import entries
from fastact.catalogue.definition import AlongRows, Elementwise
from fastact.custom.operations import PREBUILT, in_seams
from fastact.expr.form import Form, first
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.graph import Expr, in_order
from fastact.expr.program import REDUCTIONS, Program, trace
from fastact.forms.elementwise import ElementwiseForms, elementwise_forms
from fastact.forms.losses import sigmoid_loss_forms, softmax_loss_forms
from fastact.forms.rows import logsumexp_forms, row_forms


def forms() -> Iterator[Form]:
    return _flattened((
        _activations(),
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
    loops = dict(loop_of(*pair) for pair in [*stages, *_uncut_stages()])
    addresses = ", ".join(f'"{name}": <size_t>{name}' for name in [*loops, *ROUTINES])
    fixed = [Path(__file__).with_name(name).read_text() for name in ("prelude.pxi", "take.pxi")]
    return "\n\n".join([*fixed, *loops.values(), f"ADDRESSES = {{{addresses}}}\n"])


def _activations() -> list[ElementwiseForms]:
    definitions = entries(Elementwise).values()
    return [elementwise_forms(each, choices) for each in definitions for choices in each.variants]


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
    for program, _ in _programs(form):
        for sweep, along in product(program.passes, (False, True)):
            for stage in stages_of(sweep, along).all:
                yield stage, program.numbers


def _uncut_stages() -> Iterator[tuple[Stage, list[Expr]]]:
    """Of the commonest calls, except a long formula with a bias. More would swamp the build."""
    for each in _activations():
        for form in (each.value, each.value_and_grad[0], each.backward):
            for program, given in _programs(form):
                if not program.reductions and (program.is_light or "bias" not in given):
                    yield in_one_stage(program.passes[0]).steps[0], program.numbers


def _programs(form: Form) -> Iterator[tuple[Program, list[str]]]:
    """With the inputs that each is given."""
    options = [([name], []) if name in form.optional else ([name],) for name in form.inputs]
    # Half types compute in float32, with nowhere to park.
    ways = [(FLOAT32, True), (FLOAT64, True), *[(FLOAT32, False)] * form.has_axis]
    ways += [(FLOAT64, False)] * bool(form.reread)
    for (format, may_park), chosen in product(ways, product(*options)):
        given = [name for names in chosen for name in names]
        yield trace(form, format, given, may_park), given
