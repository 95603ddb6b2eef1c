"""A stage, spelled in Cython. Equal stages have equal text, and its checksum names their loop."""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from fastact.backends.cython.stages import Stage
from fastact.expr.graph import CONDITIONS, Expr, in_order, ldexp_in_steps

_SPELLINGS = {
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "div": "{} / {}",
    "neg": "-{}",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "equal": "{} == {}",
    "isnan": "{0} != {0}",
    "where": "pick({}, {}, {})",
    "at_least": "pick({0} < {1}, {1}, {0})",
    "at_most": "pick({0} > {1}, {1}, {0})",
    "fma": "fma{f}({}, {}, {})",
    "abs": "fabs{f}({})",
    "copysign": "copysign{f}({}, {})",
    "shift_left": "from_bits{f}(bits{f}({}) << {detail})",
    "shift_right": "from_bits{f}(bits{f}({}) >> {detail})",
    "parked": "{}",
}


class Loop(NamedTuple):
    name: str
    text: str


def loop_of(stage: Stage, numbers: Sequence[Expr]) -> Loop:
    """`void name(void **arrays, double *numbers, Py_ssize_t count)`: sources, then results."""
    writer = _Writer(stage.results[0].format.bits, numbers)
    arrays = [f"{'bytes_' if n.op == 'mask' else writer.real + 's'}" for n in stage.sources]
    arrays += [f"{writer.real}s"] * len(stage.results)
    names = {
        node: writer.assign(f"a{i}[i] != 0" if node.op == "mask" else f"a{i}[i]", node)
        for i, node in enumerate(stage.sources)
    }
    results = enumerate(writer.write(stage.results, names), start=len(stage.sources))
    body = [*writer.statements, *(f"a{i}[i] = {name}" for i, name in results)]
    parameters = ", ".join(f"{kind} a{i}" for i, kind in enumerate(arrays))
    arguments = ", ".join(f"<{kind}>arrays[{i}]" for i, kind in enumerate(arrays))
    lines = [
        *writer.tables,
        # A compiler heeds `restrict` on parameters only.
        f"cdef inline void LOOP_body({parameters}, double *numbers, Py_ssize_t count) noexcept nogil:",
        "    cdef Py_ssize_t i",
        *(f"    cdef {declaration}" for declaration in writer.declarations),
        "    for i in range(count):",
        *(f"        {statement}" for statement in body),
        "cdef void LOOP(void **arrays, double *numbers, Py_ssize_t count) noexcept nogil:",
        f"    LOOP_body({arguments}, numbers, count)",
    ]
    text = "\n".join(lines)
    name = f"loop_{zlib.crc32(text.encode()):08x}{zlib.adler32(text.encode()):08x}"
    return Loop(name, text.replace("LOOP", name))


class _Writer:
    def __init__(self, bits: int, numbers: Sequence[Expr]) -> None:
        self.real, self._suffix = ("float", "f") if bits == 32 else ("double", "")
        self._numbers = {node: index for index, node in enumerate(numbers)}
        self.tables: list[str] = []
        self.declarations: list[str] = []
        self.statements: list[str] = []

    def assign(self, text: str, node: Expr) -> str:
        name, is_condition = f"v{len(self.declarations)}", node.op in (*CONDITIONS, "mask")
        self.declarations.append(f"{'bint' if is_condition else self.real} {name}")
        self.statements.append(f"{name} = {text}")
        return name

    def write(self, roots: Sequence[Expr], known: dict[Expr, str]) -> list[str]:
        names = dict(known)
        for node in in_order(roots, known):
            if node not in known:
                names[node] = self._name(node, [names[arg] for arg in node.args])
        return [names[root] for root in roots]

    def _name(self, node: Expr, args: list[str]) -> str:
        if node.op == "constant":
            return self._literal(node.detail)
        if node.op == "number":
            name = f"v{len(self.declarations)}"
            self.declarations.append(f"{self.real} {name} = numbers[{self._numbers[node]}]")
            return name
        if node.op == "ldexp":
            known = {Expr("input", node.format): arg for arg in args}
            return self.write([ldexp_in_steps(*known)], known)[0]
        if node.op == "lookup":
            table = f"LOOP_table{len(self.tables)}"
            entries = [self._literal(row[node.detail.place]) for row in node.detail.rows]
            declaration = f"static const {self.real} {table}[] = {{{', '.join(entries)}}};"
            self.tables.append(
                f'cdef extern from *:\n    "{declaration.replace("<", "(").replace(">", ")")}"\n'
                f"    const {self.real} {table}[{len(entries)}]"
            )
            return self.assign(f"{table}[bits{self._suffix}({args[0]}) & {len(entries) - 1}]", node)
        return self.assign(_SPELLINGS[node.op].format(*args, f=self._suffix, detail=node.detail), node)

    def _literal(self, value: float) -> str:
        text = repr(value) if math.isfinite(value) else repr(value).upper().replace("INF", "INFINITY")
        return f"(<{self.real}>{text})"
