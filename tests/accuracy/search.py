"""float64 is held to mpmath, and then float32 to float64."""

import math
from itertools import chain, repeat

import numba
import numpy as np

import fastact as fa
from tests.accuracy.worst_case import spread_inputs, worst_case
from tests.awkward import hard_inputs
from tests.references import Setting, Worst, ulps

BOUNDS = (3.5, 5)  # of the value and the slope
CHUNK = 1 << 14
POINTS, SETTINGS, WORST_CASES = 1_000_000, 60, 10_000

RANGES = {
    **dict.fromkeys(["sigmoid", "hardsigmoid", "sparse_sigmoid"], (0, 1)),
    **dict.fromkeys(["tanh", "softsign"], (-1, 1)),
    **dict.fromkeys(["exp", "squareplus", "sparse_plus", "relu_squared"], (0, math.inf)),
    "log_sigmoid": (-math.inf, 0),
    "relu6": (0, 6),
}
DEFAULT_RANGES = {"elu": (-1, math.inf), "celu": (-1, math.inf), "softplus": (0, math.inf)}


def _require_range(setting, y):
    known = RANGES if setting.parameters else RANGES | DEFAULT_RANGES
    low, high = known.get(setting.name, (-math.inf, math.inf))
    assert not ((y < low) | (y > high)).any(), f"{setting} leaves its range"


def neighbourhoods(setting, dtype, each):
    """The numbers on both sides of each threshold, root, overflow and underflow."""
    info, reference = np.finfo(dtype), setting.reference
    with np.errstate(all="ignore"):
        grid = np.geomspace(info.smallest_subnormal, float(info.max) / 2, 3000).astype(dtype)
        grid = np.concatenate([-grid[::-1], grid])

        def kinds(x):
            results = np.array(setting.function.value_and_grad(x, **setting.parameters))
            sizes = np.digitize(
                abs(results), [info.smallest_subnormal, info.smallest_normal, np.inf]
            )
            return [1, 10] @ (np.sign(results) * sizes)

        changes = np.flatnonzero(np.diff(kinds(grid)))
        low, high = grid[changes], grid[changes + 1]
        for _ in range(info.nmant):
            middle = low + (high - low) / 2
            is_low = kinds(middle) == kinds(low)
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
        # An exponential's argument is reduced afresh at each odd multiple of ln(2) / 2.
        edges = np.outer(np.arange(1, 12, 2) * math.log(2) / 2, [1, 1 / 2, 1 / 1.702])
        sizes = np.array([1, *reference.kinks, *edges.flat]) * setting.stretch
        centres = np.concatenate([low, sizes, -sizes]).astype(dtype)[:, None]
        x = (centres + np.arange(-each, each + 1, dtype=dtype) * np.spacing(centres)).ravel()
    return np.append(x[np.isfinite(x)], dtype(0))


def against_mpmath(setting, dtype, points, seed=0):
    """The worst errors of the value and the slope, on at least so many hard inputs."""
    rng, worst = np.random.default_rng(seed), [Worst(0, 0)] * 2
    edges = neighbourhoods(setting, dtype, each=max(points // 10_000, 1))
    points += edges.size
    more = (hard_inputs(setting, dtype, rng) for _ in repeat(None))
    for x in chain([edges], more):
        results = setting.function.value_and_grad(x, **setting.parameters)
        _require_range(setting, results[0])
        exact, floors = setting.exact(x), (0, setting.slope_floor(x))
        for order, errors in enumerate(map(ulps, results, exact, floors)):
            worst[order] = max(worst[order], Worst(errors.max(), x[errors.argmax()]))
        if (points := points - x.size) <= 0:
            break
    return worst


@numba.njit(error_model="numpy")
def _errors(got, exact, x, root, errors):
    for i in range(x.size):
        floor = 0.125 if abs(x[i] - root) <= 1 else 2.0**-126
        size = min(max(abs(exact[i]), floor), 2.0**127)
        power = np.int64(np.float64(size).view(np.int64) >> 52 << 52).view(np.float64)
        error = abs(got[i] - exact[i]) * 2.0**23 / power
        is_same = (got[i] == np.float32(exact[i])) | ((got[i] != got[i]) & (exact[i] != exact[i]))
        errors[i] = error if error < np.inf else 0.0 if is_same else np.inf


def against_float64(setting, patterns):
    """The same for float32, on each input whose bits are in this range."""
    f, worst, errors = setting.function, [Worst(0, 0)] * 2, np.empty(CHUNK)
    steps = np.arange(CHUNK, dtype=np.uint32) * np.uint32(patterns.step)
    for start in range(0, len(patterns), CHUNK):
        part = patterns[start : start + CHUNK]
        x = (steps[: len(part)] + np.uint32(part.start)).view(np.float32)
        results = f.value_and_grad(x, **setting.parameters)
        exact = f.value_and_grad(-0.0, bias=x, **setting.parameters)
        _require_range(setting, results[0])
        for order, root in enumerate((math.inf, setting.reference.slope_root)):
            _errors(results[order], exact[order], x, root, errors)
            place = errors[: x.size].argmax()
            worst[order] = max(worst[order], Worst(errors[place], x[place]))
    return worst


def random_settings(name, count, seed=0):
    """With parameters that are tiny, huge and negative. Those with no meaning are left out."""
    rng, f = np.random.default_rng(seed), Setting(name, {}).function
    names = {key for given in Setting(name, {}).reference.settings for key in given}
    while count and names - {"approximate"}:
        sizes = 2.0 ** (rng.uniform(-148, 127, len(names)) * rng.choice([1, 0.02], len(names)))
        values = np.float32(sizes * rng.choice([-1, 1], len(names))).tolist()
        parameters = dict(zip(sorted(names), values, strict=True))
        try:
            f(0.0, **parameters)
        except ValueError:
            continue
        count -= 1
        yield Setting(name, parameters)


def search(setting):
    """All four searches, in full. A worker process could not import this from `__main__`."""
    fa.set_num_threads(1)
    single = against_float64(setting, range(1 << 32))
    double = against_mpmath(setting, np.float64, POINTS)
    others = [
        against_mpmath(other, dtype, 1000)
        for other in random_settings(setting.name, SETTINGS)
        for dtype in (np.float32, np.float64)
    ]
    at_worst = worst_case(setting, spread_inputs(WORST_CASES))
    return setting, single, double, at_worst, [max(each) for each in zip(*others, strict=True)]
