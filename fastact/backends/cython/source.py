"""A stage, spelled in Cython. Equal stages have equal text, and its checksum names their loop."""

import math
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fastact.backends.cython.stages import Stage
from fastact.expr.graph import CONDITIONS, HINTS, IMITATIONS, Expr, in_order

ROUTINES = ("take", "widen", "narrow")  # built beside the loops, for the runner itself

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
    "where": "blend{f}({}, {}, {})",
    "at_least": "pick({0} < {1}, {1}, {0})",
    "at_most": "pick({0} > {1}, {1}, {0})",
    "fma": "fma{f}({}, {}, {})",
    "abs": "fabs{f}({})",
    "copysign": "copysign{f}({}, {})",
    "shift_left": "from_bits{f}(bits{f}({}) << {detail})",
    "shift_right": "from_bits{f}(bits{f}({}) >> {detail})",
    "bit_or": "from_bits{f}(bits{f}({}) | bits{f}({}))",
    "same_index": "bits{f}({}) == bits{f}({})",
    "index_below": "bits{f}({}) < bits{f}({})",
    "sqrt": "sqrt{f}({})",
    **dict.fromkeys(HINTS, "{}"),
}


class Loop(NamedTuple):
    name: str
    text: str


def loop_of(stage: Stage, numbers: Sequence[Expr]) -> Loop:
    """A `Loop`, as script.pxd declares it. Its arrays are the sources, then the results."""
    writer = _Writer(stage.results[0].format.bits, numbers)
    arrays = [f"{'bytes_' if n.op == 'mask' else writer.real + 's'}" for n in stage.sources]
    arrays += [f"{writer.real}s"] * len(stage.results)
    body = writer.loop(stage)
    # A C compiler would compute both sides of a rare choice for every element.
    if writer.rare and not any(map(_varies, writer.rare)):
        test, usual = " or ".join(writer.rare), writer.loop(stage, skip_rare=True)
        body = [f"if {test}:", *_indented(body), "else:", *_indented(usual)]
    parameters = "".join(f"{kind} a{i}, " for i, kind in enumerate(arrays)) + "double *numbers"
    arguments = ", ".join(f"<{kind}>line_of(arrays[{i}], line)" for i, kind in enumerate(arrays))
    lines = [
        # A compiler heeds `restrict` on parameters only.
        f"cdef inline void LOOP_body({parameters}, Py_ssize_t count) noexcept nogil:",
        *_indented(f"cdef {line}" for line in ["Py_ssize_t i", *writer.declarations]),
        *_indented(body),
        "cdef void LOOP(Lines *arrays, double *numbers, Py_ssize_t lines, Py_ssize_t count)"
        " noexcept nogil:",
        "    for line in range(lines):",
        f"        LOOP_body({arguments}, numbers, count)",
    ]
    text = "\n".join(lines)
    name = f"loop_{zlib.crc32(text.encode()):08x}{zlib.adler32(text.encode()):08x}"
    return Loop(name, text.replace("LOOP", name))


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _varies(name: str) -> bool:
    return name[0] == "v"


class _Writer:
    def __init__(self, bits: int, numbers: Sequence[Expr]) -> None:
        self.real, self._suffix = ("float", "f") if bits == 32 else ("double", "")
        self._numbers = {node: index for index, node in enumerate(numbers)}
        self._names: dict[str, str] = {}
        self.declarations: list[str] = []
        self._statements: list[str] = []
        self.rare: dict[str, None] = {}
        """The conditions of the rare choices that it has met."""

    def loop(self, stage: Stage, skip_rare: bool = False) -> list[str]:
        self._names = {text: name for text, name in self._names.items() if not _varies(name)}
        self._statements, names = [], {}
        for i, node in enumerate(stage.sources):
            is_mask = node.op == "mask"
            if node in stage.single:
                names[node] = self._assign(f"a{i}[0]", varies=False)
            else:
                names[node] = self._assign(f"a{i}[i] != 0" if is_mask else f"a{i}[i]", is_mask)
        results = enumerate(self._write(stage.results, names, skip_rare), start=len(stage.sources))
        stores = [f"a{i}[i] = {name}" for i, name in results]
        return ["for i in range(count):", *_indented([*self._statements, *stores])]

    def _assign(self, text: str, is_condition: bool = False, varies: bool = True) -> str:
        """What does not vary is computed before the loop, where it cannot hinder vectorising."""
        if text in self._names:
            return self._names[text]
        name = self._names[text] = f"{'v' if varies else 'k'}{len(self.declarations)}"
        declaration = f"{'bint' if is_condition else self.real} {name}"
        self.declarations.append(declaration if varies else f"{declaration} = {text}")
        self._statements += [f"{name} = {text}"] * varies
        return name

    def _write(
        self, roots: Sequence[Expr], known: dict[Expr, str], skip_rare: bool = False
    ) -> list[str]:
        names = dict(known)
        for node in in_order(roots, known, lean=skip_rare):
            if node in known:
                continue
            if node.is_rare_choice:
                self.rare[names[node.args[0]]] = None
            if node.is_rare_choice and skip_rare:
                names[node] = names[node.args[-1]]
            elif node.op == "seam":
                names[node] = names[node.args[node.detail]]
            else:
                names[node] = self._name(node, [names[arg] for arg in node.args])
        return [names[root] for root in roots]

    def _name(self, node: Expr, args: list[str]) -> str:
        if node.op == "constant":
            return self._literal(node.detail)
        if node.op == "number":
            return self._assign(f"numbers[{self._numbers[node]}]", varies=False)
        if node.op in IMITATIONS:
            known = {Expr("input", node.format): arg for arg in args}
            return self._write([IMITATIONS[node.op](*known)], known)[0]
        if node.op in ("at_least", "at_most") and args[1][0] == "(":
            args = [args[0], self._assign(f"opaque({args[1]})", varies=False)]
        text = _SPELLINGS[node.op].format(*args, f=self._suffix, detail=node.detail)
        return self._assign(text, node.op in CONDITIONS, any(map(_varies, args)))

    def _literal(self, value: float) -> str:
        text = (
            repr(value) if math.isfinite(value) else repr(value).upper().replace("INF", "INFINITY")
        )
        return f"(<{self.real}>{text})"
