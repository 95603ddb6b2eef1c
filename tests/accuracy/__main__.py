"""`python -m tests.accuracy [FUNCTION ...]` prints the rows of the table in docs/accuracy.md."""

import sys
from multiprocessing import Pool

import numpy as np

import fastact as fa
from tests.accuracy.search import BOUNDS, against_float64, against_mpmath, random_settings
from tests.references import VARIANTS

POINTS, SETTINGS = 1_000_000, 60


def search(setting):
    fa.set_num_threads(1)
    single = against_float64(setting, range(1 << 32))
    double = against_mpmath(setting, np.float64, POINTS)
    others = [
        against_mpmath(other, dtype, 1000)
        for other in random_settings(setting.name, SETTINGS)
        for dtype in (np.float32, np.float64)
    ]
    return setting, single, double, [max(each) for each in zip(*others, strict=True)]


if __name__ == "__main__":
    chosen = [setting for setting in VARIANTS if setting.name in (sys.argv[1:] or fa.activations)]
    failed = []
    with Pool() as pool:
        for done, (setting, single, *rest) in enumerate(pool.imap(search, chosen), start=1):
            cells = [f"{w.ulps:.2f} at {w.x!s}" if w.ulps else "0" for w in single]
            cells += [", ".join(f"{w.ulps:.2f}" for w in worst) for worst in rest]
            print(f"| {setting} |", " | ".join(cells), "|", flush=True)
            print(f"{done} of {len(chosen)} done", end="\r", file=sys.stderr)
            pairs = (pair for worst in (single, *rest) for pair in zip(worst, BOUNDS, strict=False))
            failed += [str(setting)] * any(worst.ulps > bound for worst, bound in pairs)
    sys.exit(f"beyond the bounds: {', '.join(failed)}" if failed else 0)
