"""Time calls side by side."""

import math
import os
from collections.abc import Callable, Mapping
from functools import partial
from timeit import Timer
from typing import Any

import numpy as np

from fastact.bench.cases import Case, layouts
from fastact.bench.peers import Contenders, installed_contenders

ROUNDS = 15
SECONDS_PER_TURN = 0.002


def level_the_field() -> None:
    """Give every library one core, and a warm allocator. Call it before importing any peer."""
    if hasattr(os, "sched_setaffinity"):  # JAX obeys nothing else
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # Once glibc has freed a block this large it keeps smaller ones, so peers fault no pages in.
    np.empty(30 << 20, np.uint8)


def take_turns(calls: Mapping[str, Callable[[], Any]]) -> dict[str, float]:
    """The least seconds per call of each. Taking turns makes any drift hit them all alike."""
    timers = {name: Timer(call) for name, call in calls.items()}
    counts = {
        name: math.ceil(SECONDS_PER_TURN / min(timer.repeat(3, 1)))
        for name, timer in timers.items()
    }
    best = dict.fromkeys(calls, math.inf)
    for _ in range(ROUNDS):
        for name, timer in timers.items():
            timer.timeit(1)  # brings its arrays back into the cache
            best[name] = min(best[name], timer.timeit(counts[name]) / counts[name])
    return best


def layout_costs(case: Case) -> dict[str, float]:
    """The time of each layout, over that of the plain call."""
    seconds = take_turns(layouts(case))
    seconds["out=x"] -= seconds.pop("refill")
    plain = seconds.pop("plain")
    return {layout: time / plain for layout, time in seconds.items()}


def small_call_cost(function: str, dtype: str = "float32", call: str = "value") -> float:
    """The time of a call on 64 elements, over that of np.tanh."""
    case = Case(function, call, (64,), dtype)
    arrays = case.arrays()
    seconds = take_turns({"fastact": case.on(*arrays), "NumPy": partial(np.tanh, arrays[0])})
    return seconds["fastact"] / seconds["NumPy"]


def everyone(case: Case) -> Contenders:
    return {"fastact": case.on(*case.arrays())} | installed_contenders(case)


def best_peer(seconds: Mapping[str, float]) -> tuple[str, float] | None:
    """The fastest peer, and how many times as long as fastact it takes."""
    peers = [(time, name) for name, time in seconds.items() if name != "fastact"]
    if not peers:
        return None
    time, name = min(peers)
    return name, time / seconds["fastact"]
