"""Find each activation's worst float32 error over every input, against fastact's float64.

Run `python tools/worst_errors.py [FUNCTION ...]`. Each function takes about a minute.
"""

import sys

import numpy as np

from fastact.bench.cases import FUNCTIONS, Case
from fastact.bench.error import ulps

CHUNK = 1 << 14


def worst_errors(function):
    case = Case(function, "value_and_grad", ())
    worst = [(0.0, np.float32(0))] * 2
    for start in range(0, 1 << 32, CHUNK):
        x = np.arange(start, start + CHUNK, dtype=np.uint32).view(np.float32)
        results = zip(case.on(x)(), case.on(x.astype(np.float64))(), strict=True)
        for order, (got, exact) in enumerate(results):
            errors = ulps(got, exact, x, is_gelu_slope=order and function.startswith("gelu"))
            worst[order] = max(worst[order], (errors.max(), x[errors.argmax()]))
    return worst


if __name__ == "__main__":
    for function in sys.argv[1:] or FUNCTIONS:
        with np.errstate(all="ignore"):
            cells = [
                f"{error:.2f} | {x!s}" if error else "0 |" for error, x in worst_errors(function)
            ]
        print(f"| {function} |", " | ".join(cells), "|", flush=True)
