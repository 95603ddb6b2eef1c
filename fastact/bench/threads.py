"""What all of the CPUs gain over one, alone and between matrix products."""

import statistics
from collections.abc import Callable
from timeit import Timer
from typing import Any

import numpy as np

import fastact as fa
from fastact.backends.cpu.threads import usable_cpus
from fastact.bench.cases import Case

ROWS = {"200k": 256, "1M": 1280, "4M": 5120}
CASES = {
    **{f: Case(f, "value", ()) for f in ("relu", "sigmoid", "gelu", "softmax", "logsumexp")},
    "gelu.value_and_grad": Case("gelu", "value_and_grad", ()),
    "softmax, axis 0": Case("softmax", "value", (), axis=0),
    "softmax, one row": Case("softmax", "value", (), axis=None),
}
COLUMNS = (*ROWS, *(f"x @ w, {size}" for size in ROWS))


def _gain(call: Callable[[], Any]) -> float:
    """The median of many short turns, since the least would hide the calls that threads delay."""
    timer, gains = Timer(call), []
    count = int(0.02 / min(timer.repeat(3, 1))) + 1
    for _ in range(15):
        times = []
        for threads in (1, usable_cpus()):
            fa.set_num_threads(threads)
            times.append(timer.timeit(count))
        gains.append(times[0] / times[1])
    return statistics.median(gains)


def gains(case: Case) -> dict[str, float]:
    weights = np.full((64, 768), 1 / 64, np.float32)
    inputs = [case._replace(shape=(rows, 768)).arrays()["x"] for rows in ROWS.values()]
    calls = [case.on(x) for x in inputs]
    calls += [lambda x=x: case.on(x[:, :64] @ weights)() for x in inputs]
    return dict(zip(COLUMNS, map(_gain, calls), strict=True))
