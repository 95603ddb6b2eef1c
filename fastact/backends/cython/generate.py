"""The module of every loop that the catalogue needs. setup.py calls this."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from itertools import product
from pathlib import Path

from fastact import catalogue
from fastact.backends.cython.source import Loop, loop_of
from fastact.backends.cython.stages import stages_of
from fastact.catalogue.definition import AlongRows, Elementwise
from fastact.dispatch.forms import elementwise_forms, row_forms
from fastact.expr.form import Form
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.program import trace


def module_text() -> str:
    loops = dict(loop for form in _forms() for loop in _loops(form))
    addresses = ", ".join(f'"{name}": <size_t>{name}' for name in loops)
    prelude = Path(__file__).with_name("prelude.pxi").read_text()
    return "\n\n".join([prelude, *loops.values(), f"ADDRESSES = {{{addresses}}}\n"])


def _forms() -> Iterator[Form]:
    for module in pkgutil.iter_modules(catalogue.__path__, f"{catalogue.__name__}."):
        for entry in vars(import_module(module.name)).values():
            if isinstance(entry, AlongRows):
                yield from row_forms(entry)
            elif isinstance(entry, Elementwise):
                for choices in entry.variants:
                    *forms, from_output = elementwise_forms(entry, choices)
                    yield from [*forms, from_output] if entry.from_output else forms


def _loops(form: Form) -> Iterator[Loop]:
    options = [([name], []) if name in form.optional else ([name],) for name in form.inputs]
    for format, given in product((FLOAT32, FLOAT64), product(*options)):
        program = trace(form, format, [name for names in given for name in names])
        for sweep in program.passes:
            for stage in stages_of(sweep).all:
                yield loop_of(stage, program.numbers)
