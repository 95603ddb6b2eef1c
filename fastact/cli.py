"""The command line: `python -m fastact`."""

import argparse
from collections.abc import Sequence

from fastact.bench.cases import FUNCTIONS
from fastact.bench.report import report


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="fastact", description="Fused activation kernels.")
    commands = parser.add_subparsers(dest="command", required=True)
    about = "this machine's speed and error, beside the installed peers"
    bench = commands.add_parser("bench", help=about, description=f"Show {about}.")
    known = [*FUNCTIONS, "softmax"]
    bench.add_argument("functions", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    bench.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    options = parser.parse_args(arguments)
    if unknown := set(options.functions) - set(known):
        bench.error(f"no function named {min(unknown)!r}: choose from {', '.join(known)}")
    report(options.functions or known, options.dtype)
