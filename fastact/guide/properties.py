"""An activation's properties, worked out from the function so that they cannot drift."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastact.guide.jumps import jumps


class Properties(NamedTuple):
    """At the default parameters. Numbers are good to about 6 digits."""

    range: tuple[float, float]
    """The bounds of its values, reached or not."""
    monotonic: bool
    zero_centered: bool
    """Whether its mean is 0, for standard normal inputs."""
    smooth: bool
    """Whether it and its slope are continuous."""
    saturates: tuple[bool, bool]
    """Whether it levels off, on the left and on the right."""
    can_die: bool
    """Whether its slope is exactly 0 on a whole interval."""
    max_slope: float
    """The largest size of its slope."""
    gain: float
    """Weights with a standard deviation of gain / sqrt(fan-in) hold the variance at 1."""


@np.errstate(all="ignore")
def properties_of(f: Any) -> Properties:
    # Further out, a user's formula may be all rounding errors. Where it overflows, it ends.
    far = np.geomspace(32, 1e6, 2000)[1:]
    grid = np.concatenate([-far[::-1], np.linspace(-32, 32, 16_385), far])
    grid = grid[np.isfinite(f(grid))]
    y, slope = f.value_and_grad(grid)
    steps, noise = np.diff(y), 1e-13 * (1 + abs(grid) + abs(y))[1:]
    mean, square = _normal_moments(f)
    return Properties(
        range=(0 - _highest(lambda x: -f(x), grid), _highest(f, grid)),
        monotonic=bool((steps >= -noise).all() or (steps <= noise).all()),
        zero_centered=bool(abs(mean) <= 1e-5 * square**0.5),
        smooth=not any(jumps(part, grid)[0].size for part in (f, f.grad)),
        saturates=(math.isfinite(_limit(f, grid[0])), math.isfinite(_limit(f, grid[-1]))),
        can_die=_is_ever_flat(slope),
        max_slope=_highest(lambda x: abs(f.grad(x)), grid),
        gain=_rounded(square**-0.5),
    )


def _rounded(number: float) -> float:
    return float(f"{round(number, 9):.9g}") + 0.0


def _limit(function: Callable[[Any], Any], end: float) -> float:
    """Beyond this end of the grid, by Aitken's extrapolation."""
    near, far, last = function(end * np.array([1 / 16, 1 / 4, 1]))
    step, before = last - far, far - near
    if abs(step) <= 1e-9 * max(abs(last), 1) or abs(end) < 32:
        return float(last)
    if not abs(step) < 0.9 * abs(before):
        return math.copysign(math.inf, step)
    return round(float(last + step * step / (before - step)), 7)


def _highest(function: Callable[[Any], Any], x: Any) -> float:
    best = np.nanmax([-math.inf, _limit(function, x[0]), _limit(function, x[-1])])
    for _ in range(10):
        y = np.fmax(function(x), -math.inf)
        place, best = y.argmax(), max(best, y.max())
        x = np.linspace(x[max(place - 1, 0)], x[min(place + 1, x.size - 1)], 101)
    return _rounded(float(best))


def _is_ever_flat(slope: Any) -> bool:
    """A slope that fades until it underflows does not count."""
    is_zero = slope == 0
    ends = np.flatnonzero(np.diff(is_zero, prepend=False, append=False)).reshape(-1, 2)
    beside = abs(np.pad(slope, 1, constant_values=is_zero.all()))
    return any(stop - start > 1 and max(beside[[start, stop + 1]]) > 1e-12 for start, stop in ends)


def _normal_moments(f: Any) -> tuple[Any, Any]:
    step = 2.0**-13
    x = np.arange(-12 + step / 2, 12, step)
    y, weights = f(x), step * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return (y * weights).sum(), (y * y * weights).sum()
