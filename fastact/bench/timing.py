"""Time calls side by side."""

import math
import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from timeit import Timer
from typing import Any

import numpy as np

import fastact as fa
from fastact.bench.cases import Case
from fastact.bench.peers import Contenders, installed_contenders

ROUNDS = 15
SECONDS_PER_TURN = 0.002
SECONDS_PER_RACE = 1  # after which three rounds will do


def level_the_field(threads: int = 1) -> None:
    """Give every library the same cores, and a warm allocator. Call it before importing a peer."""
    if hasattr(os, "sched_setaffinity"):  # JAX obeys nothing else
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    fa.set_num_threads(threads)
    # Once glibc has freed a block this large it keeps smaller ones, so peers fault no pages in.
    np.empty(30 << 20, np.uint8)


def take_turns(calls: Mapping[str, Callable[[], Any]]) -> dict[str, float]:
    """The least seconds per call of each. Taking turns makes any drift hit them all alike."""
    timers = {name: Timer(call) for name, call in calls.items()}
    best = {name: min(timer.repeat(3, 1)) for name, timer in timers.items()}
    counts = {name: math.ceil(SECONDS_PER_TURN / time) for name, time in best.items()}
    for _ in range(min(ROUNDS, 2 + math.ceil(SECONDS_PER_RACE / sum(best.values())))):
        for name, timer in timers.items():
            timer.timeit(1)  # brings its arrays back into the cache
            best[name] = min(best[name], timer.timeit(counts[name]) / counts[name])
    return best


def everyone(case: Case) -> Contenders:
    return {"fastact": case.on(**case.arrays())} | installed_contenders(case)


def race(case: Case, calls: Contenders | None = None) -> dict[str, float]:
    """Nanoseconds per element, for fastact and each installed peer."""
    with fa.use_backend(case.backend) if case.backend else nullcontext():
        seconds = take_turns(calls or everyone(case))
    return {name: time * 1e9 / math.prod(case.shape) for name, time in seconds.items()}


def best_peer(times: Mapping[str, float]) -> tuple[str, float] | None:
    """The fastest peer, and how many times as long as fastact it takes."""
    peers = [(time, name) for name, time in times.items() if name != "fastact"]
    if not peers:
        return None
    time, name = min(peers)
    return name, time / times["fastact"]
