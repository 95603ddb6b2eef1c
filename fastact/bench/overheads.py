"""What a call costs beside a yardstick that is no peer: the plain call, np.tanh or a copy."""

from functools import partial

import numpy as np

from fastact.bench.cases import Case
from fastact.bench.matrix import SHAPES
from fastact.bench.timing import take_turns

LAYOUTS = ("out=x", "bias", "Fortran", "slice")
LARGE = 1 << 25


def layout_costs(case: Case) -> dict[str, float]:
    """The time of each layout, over that of the plain call."""
    arrays = case.arrays()
    own = arrays["x"].copy()
    # A call in place would feed on its own results, so x is refilled, and that time taken off.
    refill = partial(np.copyto, own, arrays["x"])
    in_place = case.on(**arrays | {"x": own}, out=own)
    calls = {
        name: case.on(**case._replace(layout=name).arrays()) for name in ("plain", *LAYOUTS[1:])
    }
    seconds = take_turns({**calls, "refill": refill, "out=x": lambda: (refill(), in_place())})
    seconds["out=x"] -= seconds["refill"]
    return {layout: seconds[layout] / seconds["plain"] for layout in LAYOUTS}


def small_call_cost(case: Case) -> float:
    """The time of a call on 64 elements, over that of np.tanh."""
    arrays = case._replace(shape=(64,)).arrays()
    seconds = take_turns({"fastact": case.on(**arrays), "NumPy": partial(np.tanh, arrays["x"])})
    return seconds["fastact"] / seconds["NumPy"]


def share_of_a_copy(case: Case) -> float:
    """The bytes per second of a call on 32M elements with `out=`, over those of a plain copy."""
    arrays = case._replace(shape=(LARGE // 1024, 1024)).arrays()
    out = np.zeros_like(arrays["x"])
    copy = partial(np.copyto, out, arrays["x"])
    seconds = take_turns({"fastact": case.on(**arrays, out=out), "copy": copy})
    return seconds["copy"] / seconds["fastact"]


def overheads(function: str, dtype: str = "float32") -> dict[str, float]:
    """Each layout's worst cost over the sizes, and the other two."""
    cases = [Case(function, "value", shape, dtype) for shape in SHAPES.values()]
    costs = list(map(layout_costs, cases))
    worst = {layout: max(cost[layout] for cost in costs) for layout in LAYOUTS}
    return worst | {"64": small_call_cost(cases[0]), "32M": share_of_a_copy(cases[0])}
