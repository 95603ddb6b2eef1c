"""`python -m tests.accuracy [FUNCTION ...]` prints the rows of the table in docs/accuracy.md."""

import sys
from concurrent.futures import ProcessPoolExecutor

import fastact as fa
from tests.accuracy.search import BOUNDS, search
from tests.references import VARIANTS

if __name__ == "__main__":
    chosen = [setting for setting in VARIANTS if setting.name in (sys.argv[1:] or fa.activations)]
    failed = []
    with ProcessPoolExecutor() as pool:
        for done, (setting, single, *rest) in enumerate(pool.map(search, chosen), start=1):
            cells = [f"{w.ulps:.2f} at {w.x!s}" if w.ulps else "0" for w in single]
            cells += [", ".join(f"{w.ulps:.2f}" for w in worst) for worst in rest]
            print(f"| {setting} |", " | ".join(cells), "|", flush=True)
            print(f"{done} of {len(chosen)} done", end="\r", file=sys.stderr)
            pairs = (pair for worst in (single, *rest) for pair in zip(worst, BOUNDS, strict=False))
            failed += [str(setting)] * any(worst.ulps > bound for worst, bound in pairs)
    sys.exit(f"beyond the bounds: {', '.join(failed)}" if failed else 0)
