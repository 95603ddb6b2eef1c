"""`python -m fastact bench --gpu`: beside a device copy, PyTorch and CuPy."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import cupy
import torch
from cupyx.scipy import special

from fastact.bench.cases import FUNCTIONS, Case
from fastact.bench.matrix import WIDTH
from fastact.bench.peers import Contenders, with_numpy, with_scipy, with_torch
from fastact.bench.table import header, progress, row

CALLS = ("value", "value_and_grad")
BYTES = 1 << 28  # of the input: five times an H100's L2 cache
ROW_LENGTHS = (10, 256, 1000, 4096, 32_768, 250_000)
PEERS = ("PyTorch", "torch.compile", "CuPy", "cupy.fuse")


def elementwise_case(function: str, call: str, dtype: str) -> Case:
    return Case(function, call, (math.ceil(_elements(dtype) / WIDTH), WIDTH), dtype)


def softmax_cases(dtype: str) -> dict[str, Case]:
    case, elements = partial(Case, "softmax", "value", dtype=dtype), _elements(dtype)
    rows = {f"rows of {n:,}": case((math.ceil(elements / n), n)) for n in ROW_LENGTHS}
    return rows | {
        "4 of 250,000": case((4, 250_000)),
        "axis 0": case((elements // 4096, 4096), axis=0),
    }


def race(case: Case) -> dict[str, float]:
    """Our bytes per second over a copy's, as "copy", and our speed over each peer's."""
    options = {"dtype": getattr(torch, case.dtype), "device": "cuda"}
    arrays = {"x": (x := 3 * torch.randn(case.shape, **options))}
    if case.function == "prelu":
        arrays["alpha"] = torch.full(case.shape[-1:], 0.25, **options)
    calls: Contenders = {
        "fastact": case.on(**arrays),
        "copy": partial(torch.empty_like(x).copy_, x),
    }
    calls |= with_torch.on_tensors(case, arrays)
    if case.dtype != "bfloat16":  # which CuPy's functions do not all take
        calls |= _with_cupy(case, *map(cupy.asarray, arrays.values()))
    seconds = _take_turns(calls)
    seconds["copy"] *= 1 if case.call == "value" else 1.5  # two outputs move three arrays
    ours = seconds.pop("fastact")
    return {name: theirs / ours for name, theirs in seconds.items()}


def host_seconds() -> dict[str, float]:
    """What queuing a small call costs. Too few are queued at a time to fill the driver's queue."""
    x, best = cupy.ones(64, "float32"), {}
    calls: Contenders = {
        "fastact": Case("tanh", "value", ()).on(x),
        "cupy.tanh": partial(cupy.tanh, x),
    }
    for name, call in calls.items():
        times = []
        for _ in range(30):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(100):
                call()
            times.append((time.perf_counter() - start) / 100)
        best[name] = min(times)
    return best


def report(functions: Sequence[str], dtype: str) -> None:
    print(f"\n{dtype} on {torch.cuda.get_device_name()}, {BYTES >> 20} MB of input.")
    print("Our bytes per second over a device copy's, then our speed over each peer's.")
    elementwise = [name for name in functions if name in FUNCTIONS]
    tables = {call: {f: elementwise_case(f, call, dtype) for f in elementwise} for call in CALLS}
    tables["softmax"] = softmax_cases(dtype) if "softmax" in functions else {}
    columns, widths = ("copy", *PEERS), [13] * (1 + len(PEERS))
    for title, cases in filter(lambda table: table[1], tables.items()):
        header(title, columns, widths)
        for done, (name, case) in enumerate(cases.items()):
            progress(done, len(cases), name)
            ratios = race(case)
            row(name, [f"{ratios[k]:.2f}" if k in ratios else "" for k in columns], widths)
    costs = ", ".join(f"{name} {time * 1e6:.1f}" for name, time in host_seconds().items())
    print(f"\nMicroseconds of the host's time for a small call: {costs}.")


def _elements(dtype: str) -> int:
    return BYTES // int(getattr(torch, dtype).itemsize)


def _with_cupy(case: Case, *arrays: Any) -> Contenders:
    spelling = getattr(with_numpy, case.function, partial(with_scipy.gelu, ndtr=special.ndtr))
    call = with_numpy.in_call(case, spelling, cupy)

    def plain(x: Any, *alpha: Any) -> Any:  # fuse takes arrays by position
        return call(x, **dict(zip(["alpha"], alpha, strict=False)))

    calls: Contenders = {"CuPy": partial(plain, *arrays)}
    if case.function not in (
        "linear",
        "exp",
        "step",
        "softmax",
    ):  # fuse cannot copy, fill or reduce twice
        calls["cupy.fuse"] = partial(cupy.fuse(plain), *arrays)
    return calls


def _take_turns(calls: Mapping[str, Callable[[], Any]]) -> dict[str, float]:
    """The least device time per call. Both libraries queue on the default stream."""
    best = dict.fromkeys(calls, math.inf)
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(3):
        for name, call in calls.items():
            call()  # compiles, and gives the host a head start
            start.record()
            for _ in range(10):
                call()
            stop.record()
            stop.synchronize()
            best[name] = min(best[name], start.elapsed_time(stop) / 1e3 / 10)
    return best
