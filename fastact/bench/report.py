"""The tables that `python -m fastact bench` prints. Each row appears as it is measured."""

import math
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from fastact.bench.cases import CALLS, LAYOUTS, SHAPES, SIZES, Case, softmax_cases
from fastact.bench.error import worst_ulps
from fastact.bench.table import header, progress, row
from fastact.bench.timing import (
    best_peer,
    everyone,
    layout_costs,
    level_the_field,
    small_call_cost,
    take_turns,
)


def report(functions: Sequence[str], dtype: str) -> None:
    level_the_field()
    sizes = ", ".join(f"{size:,}" for size in SIZES)
    print(f"{dtype}, one thread. Three figures in a cell are for {sizes} elements.")
    print("Speed-up is over the best peer at each size. The peer named is the best at the last.")
    elementwise = [name for name in functions if name != "softmax"]
    for call in CALLS if elementwise else ():
        _race(call, {f: [Case(f, call, shape, dtype) for shape in SHAPES] for f in elementwise})
    if "softmax" in functions:
        by_size = [softmax_cases(size, dtype) for size in SIZES]
        _race("softmax", {name: [cases[name] for cases in by_size] for name in by_size[0]})
    if elementwise:
        _overheads(elementwise, dtype)


def _race(title: str, rows: dict[str, list[Case]]) -> None:
    widths = (17, 17, 13, 24)
    header(title, ["ns per element", "speed-up", "best peer", "worst ULP: ours, peer's"], widths)
    every_speedup = []
    for done, (name, cases) in enumerate(rows.items()):
        progress(done, len(rows), name)
        times, speedups, peer, errors = [], [], "none", ""
        for case in cases:
            calls = everyone(case)
            seconds = take_turns(calls)
            times.append(seconds["fastact"] / math.prod(case.shape) * 1e9)
            if best := best_peer(seconds):
                peer = best[0]
                speedups.append(best[1])
        if speedups and case.dtype == "float32":
            errors = ", ".join(f"{worst_ulps(case, calls[k]()):.2g}" for k in ("fastact", peer))
        row(name, [_figures(times, "5.3f"), _figures(speedups, "5.2f"), peer, errors], widths)
        every_speedup += speedups
    if every_speedup:
        print(
            f"\nGeometric mean {geometric_mean(every_speedup):.2f}, worst {min(every_speedup):.2f}."
        )


def _overheads(functions: Sequence[str], dtype: str) -> None:
    print("\nThe time of a layout over the plain call's, and of 64 elements over np.tanh's.")
    widths = (14,) * len(LAYOUTS) + (11,)
    header("value", [*LAYOUTS, "64 elements"], widths)
    for done, name in enumerate(functions):
        progress(done, len(functions), name)
        costs = [layout_costs(Case(name, "value", shape, dtype)) for shape in SHAPES]
        cells = [_figures((cost[layout] for cost in costs), "4.2f") for layout in LAYOUTS]
        row(name, [*cells, f"{small_call_cost(name, dtype):.2f}"], widths)


def _figures(values: Iterable[float], style: str) -> str:
    return " ".join(format(value, style) for value in values)
