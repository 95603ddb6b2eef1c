"""The tables of cases that are raced against the peers."""

from collections.abc import Callable, Container, Iterable
from functools import partial
from typing import NamedTuple

from fastact.bench.cases import DATA, FUNCTIONS, ROW_FUNCTIONS, Case

WIDTH = 768
SHAPES = {"30k": (40, WIDTH), "200k": (256, WIDTH), "1M": (1280, WIDTH)}
MIDDLE = SHAPES["200k"]
ROW_LENGTHS = (2, 10, 128, 1000, 50_000, 250_000)
BACKWARD_LENGTHS = (10, 32, 128, 1000, 50_000)
# One that is limited by memory, and those that networks use most.
TYPICAL = ("relu", "sigmoid", "tanh", "gelu", "silu")
EXTREME = [data for data in DATA if data != "normal"]


class Table(NamedTuple):
    columns: tuple[str, ...]
    rows: dict[str, list[Case]]

    def of(self, functions: Container[str]) -> "Table":
        """The rows that time any of these."""
        rows = self.rows.items()
        return self._replace(
            rows={k: v for k, v in rows if any(c.function in functions for c in v)}
        )


def _by_size(rows: dict[str, Callable[[tuple[int, int]], Case]]) -> Table:
    return Table(tuple(SHAPES), {k: [*map(case, SHAPES.values())] for k, case in rows.items()})


def _elementwise(call: str, dtype: str, backend: str | None = None) -> Table:
    return _by_size({f: partial(Case, f, call, dtype=dtype, backend=backend) for f in FUNCTIONS})


def _in_rows(function: str, call: str, length: int, dtype: str, shape: tuple[int, int]) -> Case:
    return Case(function, call, (max(shape[0] * shape[1] // length, 1), length), dtype)


def _rows(functions: Iterable[str], call: str, lengths: Iterable[int], dtype: str) -> Table:
    rows: dict[str, Callable[[tuple[int, int]], Case]] = {}
    for f in functions:
        rows |= {f"{f}, {n:,}": partial(_in_rows, f, call, n, dtype) for n in lengths}
        rows[f"{f}, axis 0"] = partial(Case, f, call, dtype=dtype, axis=0)
    return _by_size(rows)


def _early_axes(dtype: str) -> Table:
    shapes = {"tall": (1, 19_660, 10), "images": (3, 21, 65_536), "large": (1, 4096, 1024)}
    calls = {f: (f, "value") for f in ROW_FUNCTIONS}
    calls["softmax.backward"] = ("softmax", "from_output")
    rows = {k: [Case(*c, s, dtype, axis=1) for s in shapes.values()] for k, c in calls.items()}
    return Table(tuple(shapes), rows)


def _fusions(dtype: str) -> Table:
    loss = partial(_in_rows, "softmax_cross_entropy", "value_and_grad")
    return _by_size({
        "swiglu.backward": partial(Case, "swiglu", "backward", dtype=dtype),
        "a user's mish": partial(Case, "users_mish", "value_and_grad", dtype=dtype),
        "sigmoid loss": partial(Case, "sigmoid_cross_entropy", "value_and_grad", dtype=dtype),
        **{f"softmax loss, {n:,}": partial(loss, n, dtype) for n in (10, 1000, 50_000)},
    })  # fmt: skip


def _types() -> Table:
    types = ("float64", "float16", "bfloat16")
    return Table(
        types, {f: [Case(f, "value_and_grad", MIDDLE, t) for t in types] for f in FUNCTIONS}
    )


def _cliffs(dtype: str) -> Table:
    changes = {
        "odd length": {"shape": (1, 100_003)},
        "rows of 3, bias": {"shape": (65_536, 3), "layout": "bias"},
        **{layout: {"layout": layout} for layout in ("unaligned", "stride 4", "Fortran")},
        **{data: {"data": data} for data in EXTREME},
    }
    functions = (*TYPICAL, "softmax")
    plain = [Case(f, "value", MIDDLE, dtype) for f in functions]
    return Table(functions, {k: [c._replace(**v) for c in plain] for k, v in changes.items()})  # type: ignore[arg-type]


def _cliffs_backward(dtype: str) -> Table:
    calls = dict.fromkeys(TYPICAL, "backward") | {"softmax": "from_output"}
    rows = {data: [Case(*c, MIDDLE, dtype, data=data) for c in calls.items()] for data in EXTREME}
    return Table(tuple(calls), rows)


def _sizes(dtype: str) -> Table:
    sizes = {"64": 64, "4k": 1 << 12, "4M": 1 << 22, "64M": 1 << 26}
    case = partial(Case, call="value_and_grad", dtype=dtype)
    return Table(tuple(sizes), {f: [case(f, shape=(n,)) for n in sizes.values()] for f in TYPICAL})


def _batches(dtype: str) -> Table:
    shapes = {"32 x 10": (32, 10), "128 x 10": (128, 10), "8 x 1,000": (8, 1000)}
    calls = {f: (f, "value") for f in ROW_FUNCTIONS}
    calls["softmax loss"] = ("softmax_cross_entropy", "value_and_grad")
    rows = {k: [Case(*call, s, dtype) for s in shapes.values()] for k, call in calls.items()}
    return Table(tuple(shapes), rows)


def _cython_rows(dtype: str) -> Table:
    lengths = {f"rows of {n:,}": n for n in (10, 128, 1000)}

    def case(function: str, length: int) -> Case:
        return _in_rows(function, "value", length, dtype, MIDDLE)._replace(backend="cython")

    rows = {f: [case(f, n) for n in lengths.values()] for f in ROW_FUNCTIONS}
    return Table(tuple(lengths), rows)


def tables(dtype: str = "float32") -> dict[str, Table]:
    return {
        **{call: _elementwise(call, dtype) for call in ("value", "value_and_grad", "backward")},
        "types": _types(),
        "rows": _rows(ROW_FUNCTIONS, "value", ROW_LENGTHS, dtype),
        "rows_backward": _rows(ROW_FUNCTIONS[:2], "from_output", BACKWARD_LENGTHS, dtype),
        "early_axes": _early_axes(dtype),
        "fusions": _fusions(dtype),
        "cliffs": _cliffs(dtype),
        "cliffs_backward": _cliffs_backward(dtype),
        "sizes": _sizes(dtype),
        "batches": _batches(dtype),
        "cython": _elementwise("value_and_grad", dtype, "cython"),
        "cython_rows": _cython_rows(dtype),
    }
