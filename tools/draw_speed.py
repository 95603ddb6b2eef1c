"""Draw the chart in docs/performance.md, from that page's own tables."""

import re
from pathlib import Path
from statistics import geometric_mean

from matplotlib import pyplot

DOCS = Path(__file__).parents[1] / "docs"


def speedups(title):
    """Each row's geometric mean over the sizes."""
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    table = re.search(rf"^\| {title} .*?\n\n", page, re.MULTILINE | re.DOTALL)[0]
    rows = (line.split("|") for line in table.strip().splitlines()[2:])
    return {row[1].strip(): geometric_mean(map(float, row[4].split())) for row in rows}


if __name__ == "__main__":
    both, value = speedups("value_and_grad"), speedups("value")
    names = sorted(both, key=both.get, reverse=True)
    figure, ax = pyplot.subplots(figsize=(9, 3.6), layout="constrained")
    ax.bar(names, [both[name] for name in names], -0.4, align="edge", label="value + derivative")
    ax.bar(names, [value[name] for name in names], 0.4, align="edge", label="value", color="0.75")
    ax.axhline(1, color="black", linewidth=0.8)
    ax.set(
        ylabel="speed over the best peer's",
        xmargin=0.01,
        title="float32, one thread, in cache, AVX2",
    )
    pyplot.setp(ax.get_xticklabels(), rotation=50, ha="right", rotation_mode="anchor")
    ax.legend()
    figure.savefig(DOCS / "pictures" / "speed.png", dpi=90)
