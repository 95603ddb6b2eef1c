"""Print the peers' float32 errors beside fastact's, and draw them, for docs/accuracy.md."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot

from fastact.bench.cases import DATA, FUNCTIONS, Case
from fastact.bench.error import slope_floor, ulps
from fastact.bench.timing import everyone

PICTURE = Path(__file__).parents[1] / "docs" / "pictures" / "errors.png"
LIBRARIES = {"fastact": "-", "PyTorch": "--", "JAX": ":", "SciPy": "-."}
DRAWN = (("gelu", 0), ("sigmoid", 1), ("tanh", 1))
POINTS, BINS = 1_000_000, 200
DATA["even"] = lambda z: np.linspace(-20, 20, z.size).reshape(z.shape)


def errors(function):
    """For each library that has the function, the errors of its value and its derivative."""
    case = Case(function, "value_and_grad", (POINTS // 10, 10), data="even")
    wide = {name: array.astype(float) for name, array in case.arrays().items()}
    exact, floors, calls = case.on(**wide)(), (0, slope_floor(function, wide["x"])), everyone(case)
    return {
        name: list(map(ulps, map(np.asarray, calls[name]()), exact, floors))
        for name in LIBRARIES
        if name in calls
    }


if __name__ == "__main__":
    figure, panels = pyplot.subplots(1, 3, figsize=(9, 3.3), sharey=True, layout="constrained")
    found = {function: errors(function) for function in FUNCTIONS}
    for function, by_library in found.items():
        cells = (", ".join(f"{e.max():.2g}" for e in by_library.get(k, ())) for k in LIBRARIES)
        print(f"| {function} | {' | '.join(cells)} |")
    for panel, (function, order) in zip(panels, DRAWN, strict=True):
        for name, both in found[function].items():
            worst = both[order].reshape(BINS, -1).max(axis=1)
            style = {"color": "black", "linewidth": 2} if name == "fastact" else {}
            panel.semilogy(
                np.linspace(-20, 20, BINS), worst.clip(0.1), LIBRARIES[name], label=name, **style
            )
        panel.set(title=function + "'s derivative" * order, xlabel="x")
    panels[0].set_ylabel("worst error, ULP")
    panels[0].legend()
    figure.savefig(PICTURE, dpi=90)
