"""What `python -m fastact list` prints."""

import fastact as fa
from fastact.guide.properties import Properties

_SIDES = {(False, False): "no", (True, False): "left", (False, True): "right", (True, True): "both"}


def catalogue() -> str:
    """A Markdown table."""
    rows = [["function", *Properties._fields]]
    for name, f in fa.activations.items():
        found = f.properties
        cells = found._asdict() | {
            "range": "{:.4g} to {:.4g}".format(*found.range),
            "saturates": _SIDES[found.saturates],
        }
        rows.append([name, *map(_shown, cells.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
