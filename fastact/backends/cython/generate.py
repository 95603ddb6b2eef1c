"""The module of every loop that the catalogue needs. setup.py calls this."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from fastact.backends.cython.source import Loop, loop_of
from fastact.backends.cython.stages import stages_of
from fastact.catalogue import entries
from fastact.catalogue.definition import AlongRows, Elementwise
from fastact.expr.form import Form
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.program import trace
from fastact.forms.elementwise import elementwise_forms
from fastact.forms.losses import sigmoid_loss_forms, softmax_loss_forms
from fastact.forms.rows import logsumexp_forms, row_forms


def module_text() -> str:
    activations = entries(Elementwise).values()
    forms = (
        [elementwise_forms(entry, choices) for entry in activations for choices in entry.variants],
        map(row_forms, entries(AlongRows).values()),
        (logsumexp_forms(keepdims=False), softmax_loss_forms(), sigmoid_loss_forms()),
    )
    loops = dict(loop for form in _flattened(forms) for loop in _loops(form))
    addresses = ", ".join(f'"{name}": <size_t>{name}' for name in [*loops, "take"])
    fixed = [Path(__file__).with_name(name).read_text() for name in ("prelude.pxi", "take.pxi")]
    return "\n\n".join([*fixed, *loops.values(), f"ADDRESSES = {{{addresses}}}\n"])


def _flattened(forms: Any) -> Iterator[Form]:
    for each in forms:
        yield from [each] if isinstance(each, Form) else _flattened(each or ())


def _loops(form: Form) -> Iterator[Loop]:
    options = [([name], []) if name in form.optional else ([name],) for name in form.inputs]
    # Half types compute in float32, with nowhere to park.
    ways = [(FLOAT32, True), (FLOAT64, True), *[(FLOAT32, False)] * form.has_axis]
    for (format, may_park), given in product(ways, product(*options)):
        program = trace(form, format, [name for names in given for name in names], may_park)
        for sweep in program.passes:
            for stage in stages_of(sweep).all:
                yield loop_of(stage, program.numbers)
