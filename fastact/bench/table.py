"""Markdown tables, printed a row at a time."""

import sys
from collections.abc import Sequence


def header(title: str, cells: Sequence[str], widths: Sequence[int]) -> None:
    print()
    row(title, cells, widths)
    row("-" * 20, ["-" * width for width in widths], widths)


def row(name: str, cells: Sequence[str], widths: Sequence[int]) -> None:
    padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
    print("|", " | ".join([name.ljust(20), *padded]), "|", flush=True)


def progress(done: int, total: int, name: str) -> None:
    if sys.stdout.isatty():  # the row overwrites it
        print(f"[{done + 1}/{total}] timing {name}...", end="\r", flush=True)
