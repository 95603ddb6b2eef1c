"""`plot`: each function with its derivative."""

import math
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import cycle
from typing import Any

import numpy as np

import fastact as fa
from fastact.backends.common.compiling import undisturbed
from fastact.guide.jumps import jumps

type Curve = Callable[[Any], Any]


def plot(*activations: Any, ax: Any = None) -> Any:
    """Draw each function with its derivative, and return the Matplotlib figure.

    Each gets a panel of its own, or with `ax` they share those axes. They may be given by name, and
    with none given it draws them all. `softmax` is drawn as one class's probability against its
    logit, beside two classes whose logits are 0.
    """
    try:
        with undisturbed():
            pyplot = import_module("matplotlib.pyplot")
    except ModuleNotFoundError as error:
        raise ImportError(
            'plots need Matplotlib. In fastact\'s source folder, run: pip install ".[plot]"'
        ) from error
    chosen = [_drawable(f) for f in activations or (*fa.activations, "softmax")]
    if ax is not None:
        # In greyscale, markers tell the functions apart.
        for f, marker in zip(chosen, cycle("os^Dv*PX" if chosen[1:] else [""]), strict=False):
            _draw(ax, f, (f.__name__, f"{f.__name__} derivative"), marker=marker, markevery=0.1)
        ax.legend()
        return ax.figure
    columns = min(len(chosen), 5 if len(chosen) > 9 else 3)
    rows = math.ceil(len(chosen) / columns)
    figure = pyplot.figure(figsize=(3 * columns, 2.5 * rows + 0.3), layout="constrained")
    for place, f in enumerate(chosen, start=1):
        panel = figure.add_subplot(rows, columns, place, title=f.__name__)
        _draw(panel, f, ("value", "derivative"), color="black")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _drawable(given: Any) -> Any:
    f = {**fa.activations, "softmax": fa.softmax}.get(given) if isinstance(given, str) else given
    if not (isinstance(f, fa.Activation) or f is fa.softmax):
        error = ValueError if isinstance(given, str) else TypeError
        raise error(f"plot was given {given!r}, but needs an activation, softmax, or their names")
    return f


def _one_class(order: int, logit: Any) -> Any:
    logits = np.outer(logit, [1, 0, 0])
    return (fa.softmax.backward([1, 0, 0], x=logits) if order else fa.softmax(logits))[:, 0]


def _draw(ax: Any, f: Any, labels: tuple[str, str], **style: Any) -> None:
    is_softmax = f is fa.softmax
    value, slope = (partial(_one_class, n) for n in (0, 1)) if is_softmax else (f, f.grad)
    grid = np.linspace(-1, 1, 801) * _reach(slope)
    (line,) = ax.plot(*_broken(value, grid), label=labels[0], linewidth=2, **style)
    style |= {"color": line.get_color(), "markerfacecolor": "white"}
    ax.plot(*_broken(slope, grid), label=labels[1], linewidth=1.3, linestyle="--", **style)
    ax.set(xlabel="logit" if is_softmax else "x", ylabel="probability" if is_softmax else "")
    ax.grid(True, color="0.9")


def _reach(slope: Curve) -> float:
    """Far enough to show every corner."""
    corners = jumps(slope, np.linspace(-20, 20, 801))[0]
    return float(max(4, abs(corners).max(initial=0) + 1))


def _broken(function: Curve, grid: Any) -> tuple[Any, Any]:
    """Points of the curve, with a gap at each jump."""
    before, after = jumps(function, grid)
    x = np.unique(np.concatenate([grid, before, after]))
    gaps = np.searchsorted(x, after)
    return np.insert(x, gaps, after), np.insert(function(x), gaps, np.nan)
