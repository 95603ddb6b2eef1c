"""fastact beside its peers. They take turns in one process, in `setup_cache`.

Each peer's own time is tracked at the middle size.
"""

import math
from statistics import geometric_mean

from fastact.bench import peers
from fastact.bench.cases import CALLS, FUNCTIONS, SHAPES, SIZES, Case, softmax_cases
from fastact.bench.timing import best_peer, everyone, level_the_field, take_turns


def tracked(unit, **parameters):
    def describe(method):
        method.unit = unit
        method.param_names, method.params = list(parameters), list(map(list, parameters.values()))
        return method

    return describe


def race(cases):
    level_the_field()
    return {key: nanoseconds_per_element(case) for key, case in cases.items()}


def nanoseconds_per_element(case):
    seconds = take_turns(everyone(case))
    return {name: time * 1e9 / math.prod(case.shape) for name, time in seconds.items()}


def speedup(times):
    best = best_peer(times)
    return best[1] if best else math.nan


class Elementwise:
    timeout = 900

    def setup_cache(self):
        shapes = dict(zip(SIZES, SHAPES, strict=True))
        return race(
            {(f, c, n): Case(f, c, shapes[n]) for f in FUNCTIONS for c in CALLS for n in SIZES}
        )

    @tracked("ns per element", function=FUNCTIONS, call=CALLS, size=SIZES)
    def track_time(self, results, function, call, size):
        return results[function, call, size]["fastact"]

    @tracked("ns per element", function=FUNCTIONS, call=CALLS, peer=peers.NAMES)
    def track_peer_time(self, results, function, call, peer):
        return results[function, call, SIZES[1]].get(peer, math.nan)

    @tracked("times the best peer's speed", function=FUNCTIONS, call=CALLS, size=SIZES)
    def track_speedup(self, results, function, call, size):
        return speedup(results[function, call, size])

    @tracked("times the best peer's speed", call=CALLS)
    def track_mean_speedup(self, results, call):
        ratios = [speedup(results[function, call, n]) for function in FUNCTIONS for n in SIZES]
        return geometric_mean(ratio for ratio in ratios if not math.isnan(ratio))


class Softmax:
    timeout = 900
    rows = tuple(softmax_cases(SIZES[0]))

    def setup_cache(self):
        return race({(rows, n): case for n in SIZES for rows, case in softmax_cases(n).items()})

    @tracked("ns per element", rows=rows, size=SIZES)
    def track_time(self, results, rows, size):
        return results[rows, size]["fastact"]

    @tracked("ns per element", rows=rows, peer=peers.NAMES)
    def track_peer_time(self, results, rows, peer):
        return results[rows, SIZES[1]].get(peer, math.nan)

    @tracked("times the best peer's speed", rows=rows, size=SIZES)
    def track_speedup(self, results, rows, size):
        return speedup(results[rows, size])
