"""`diagnose`: why a layer has stopped learning."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastact.backends.common.binder import chosen_axes
from fastact.dispatch.activation import Activation, require_activation
from fastact.dispatch.arrays import shape_of
from fastact.guide.statistics import statistics_of

TINY_SLOPE = 0.01
MANY_DEAD, MANY_SATURATED, MANY_FLAT = 0.1, 0.25, 0.8


class Diagnosis(NamedTuple):
    dead: float
    """The share of units whose slope is 0 on every sample."""
    saturated: float
    """The share of entries whose slope is not 0, but under 1% of 1 or of `max_slope` if less."""
    mean: float
    std: float
    gradient_gain: float
    """The root mean square of the slope: what the activation multiplies a gradient's size by."""
    advice: str

    def __repr__(self) -> str:
        rows = {
            "dead units": f"{self.dead:.1%}",
            "saturated": f"{self.saturated:.1%}",
            "output": f"mean {self.mean:.3g}, std {self.std:.3g}",
            "gradient gain": f"{self.gradient_gain:.3g}",
        }
        lines = [f"{label + ':':15}{text}" for label, text in rows.items()]
        return "\n".join([*lines, *textwrap.wrap(self.advice, 80)])


def diagnose(f: Activation, z: Any, axis: Any = -1) -> Diagnosis:
    """How a layer fares, from a batch of its pre-activations `z` with units along `axis`.

    It takes every array that `f` does, and needs memory only for a few numbers for each unit. With
    a device array it waits for the device.

    Examples
    --------
    >>> fa.diagnose(fa.relu, [[-1.0, 2.0], [-3.0, -1.0]])
    dead units:    50.0%
    saturated:     0.0%
    output:        mean 0.5, std 0.866
    gradient gain: 0.5
    50% of the units are dead: try leaky_relu, a slightly positive bias or a lower
    learning rate.
    """
    require_activation(f)
    shape = shape_of("z", z)
    if not math.prod(shape):
        raise ValueError(f"z has shape {shape}, but must hold at least one entry")
    dims = ("index", "columns") if hasattr(type(z), "iloc") else getattr(z, "dims", ())
    given = axis if isinstance(axis, tuple | list) else [axis]
    numbered = [dims.index(each) if each in dims else each for each in given]
    units = chosen_axes(None if axis is None else numbered, len(shape))
    samples = tuple(i for i in range(len(shape)) if i not in units)
    measure = statistics_of(f)
    weights = np.nan_to_num(
        measure("present", z, samples, 1 / math.prod(shape[i] for i in samples))
    )
    if not weights.any():
        raise ValueError("z is all masked, but must hold at least one entry")

    def each(figure: str, number: float = 0) -> Any:
        return measure(figure, z, samples, number)[weights > 0]

    def overall(values: Any) -> float:
        return float(np.average(values, weights=weights[weights > 0]))

    with np.errstate(all="ignore"):
        found, mean = f.properties, overall(each("mean"))
        faint = overall(each("faint", TINY_SLOPE * min(found.max_slope, 1)))
        # Where a slope is never really 0, a 0 has underflowed.
        flat = overall(each("flat")) if found.can_die else 0
        figures = Diagnosis(
            dead=1 - float(each("alive").mean()) if found.can_die else 0.0,
            saturated=max(faint - flat, 0.0),
            mean=mean,
            std=overall(each("spread", mean) ** 2) ** 0.5 if math.isfinite(mean) else math.nan,
            gradient_gain=overall(each("gain") ** 2) ** 0.5,
            advice="",
        )
    return figures._replace(advice=" ".join(_advice(figures, flat)) or "This layer looks healthy.")


def _advice(figures: Diagnosis, flat: float) -> Iterator[str]:
    if not math.isfinite(figures.mean):
        yield "Some outputs are NaN or infinite: check the inputs, or lower the learning rate."
    if figures.dead > MANY_DEAD:
        yield (
            f"{figures.dead:.0%} of the units are dead: "
            "try leaky_relu, a slightly positive bias or a lower learning rate."
        )
    elif flat > MANY_FLAT:
        yield f"{flat:.0%} of the slopes are 0: try smaller initial weights, or leaky_relu."
    if figures.saturated > MANY_SATURATED:
        yield (
            f"{figures.saturated:.0%} of the entries are saturated: "
            "try smaller initial weights, or a rectifier such as relu."
        )
    if abs(figures.mean) > figures.std:
        yield "The outputs are far from zero mean: centre the inputs, or try tanh, elu or selu."
