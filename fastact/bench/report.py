"""The tables that `python -m fastact bench` prints. Each row appears as it is measured."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from fastact.bench.cases import FUNCTIONS
from fastact.bench.error import worst_ulps
from fastact.bench.matrix import Table, tables
from fastact.bench.overheads import LAYOUTS, overheads
from fastact.bench.table import header, progress, row
from fastact.bench.threads import CASES, COLUMNS, gains
from fastact.bench.timing import best_peer, everyone, level_the_field, race

AT_THE_LIMIT = 0.85  # of a copy's speed


def report(functions: Sequence[str], titles: Sequence[str], dtype: str, threads: int) -> None:
    if "threads" in titles:
        _threads()
    level_the_field(threads)
    print(f"{dtype}, on {threads} thread{'s' * (threads > 1)}.")
    print("A speed-up is over that case's best peer. The peer named is the best in the last case.")
    print("The copy moves as many bytes as the call.")
    for title, table in tables(dtype).items():
        if title in titles and (chosen := table.of(functions)).rows:
            _race(title, chosen, with_errors=dtype == "float32" and title.startswith("value"))
    if "overheads" in titles:
        _overheads([name for name in functions if name in FUNCTIONS], dtype)


def _race(title: str, table: Table, with_errors: bool) -> None:
    print(f"\nThe figures in a cell are for {', '.join(table.columns)}.")
    width = max(6 * len(table.columns) - 1, 14)
    cells = ["ns per element", "a copy's", "speed-up", "best peer"]
    cells += ["ULP: ours, peer's"] * with_errors
    widths = (width, width, width, 13, 17)[: len(cells)]
    header(title, cells, widths)
    every_speedup, unlimited = [], []
    for done, (name, cases) in enumerate(table.rows.items()):
        progress(done, len(table.rows), name)
        times, copies, speedups, peer, errors = [], [], [], "none", ""
        for case in cases:
            calls = everyone(case)
            found = race(case, calls | {"copy": case.copy()})
            times.append(found["fastact"])
            copies.append(found.pop("copy"))
            if best := best_peer(found):
                peer = best[0]
                speedups.append(best[1])
                unlimited += [best[1]] * (copies[-1] < AT_THE_LIMIT * times[-1])
        if speedups and with_errors:
            errors = ", ".join(f"{worst_ulps(case, calls[k]()):.2g}" for k in ("fastact", peer))
        figures = [_figures(times, "5.3f"), _figures(copies, "5.3f"), _figures(speedups, "5.2f")]
        row(name, [*figures, peer, errors][: len(cells)], widths)
        every_speedup += speedups
    if every_speedup:
        print(f"\nAll {_summary(every_speedup)}.")
    if 0 < len(unlimited) < len(every_speedup):
        print(f"Short of the memory limit, {_summary(unlimited)}.")


def _summary(speedups: Sequence[float]) -> str:
    mean, worst = geometric_mean(speedups), min(speedups)
    return f"{len(speedups)} cases: geometric mean {mean:.2f}, worst {worst:.2f}"


def _overheads(functions: Sequence[str], dtype: str) -> None:
    print(
        "\nA layout's time over the plain call's, at its worst size; the time of 64 elements over"
    )
    print("np.tanh's; and the speed on 32M elements with out= over a copy's.")
    widths = (7,) * (len(LAYOUTS) + 2)
    header("overheads", [*LAYOUTS, "64", "32M"], widths)
    for done, name in enumerate(functions):
        progress(done, len(functions), name)
        row(name, [f"{cost:.2f}" for cost in overheads(name, dtype).values()], widths)


def _threads() -> None:
    print("The speed on every CPU over that on one thread, alone and in a loop of f(x @ w).")
    widths = [max(len(column), 4) for column in COLUMNS]
    header("threads", COLUMNS, widths)
    for done, (name, case) in enumerate(CASES.items()):
        progress(done, len(CASES), name)
        row(name, [f"{gain:.2f}" for gain in gains(case).values()], widths)
    print()


def _figures(values: Iterable[float], style: str) -> str:
    return " ".join(format(value, style) for value in values)
