"""The command line: `python -m fastact`."""

import argparse
from collections.abc import Sequence
from importlib import import_module

from fastact.bench.cases import FUNCTIONS
from fastact.info import describe

HALVES = ("float16", "bfloat16")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="fastact", description="Fused activation kernels.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="versions, the back end in use and why, its instruction set")
    about = "this machine's speed and error, beside the installed peers"
    bench = commands.add_parser("bench", help=about, description=f"Show {about}.")
    known = [*FUNCTIONS, "softmax"]
    bench.add_argument("functions", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    bench.add_argument("--dtype", choices=["float32", "float64", *HALVES], default="float32")
    bench.add_argument("--gpu", action="store_true", help="on a GPU, beside CuPy and PyTorch")
    options = parser.parse_args(arguments)
    if options.command == "info":
        print(describe())
        return
    if unknown := set(options.functions) - set(known):
        bench.error(f"no function named {min(unknown)!r}: choose from {', '.join(known)}")
    if options.dtype in HALVES and not options.gpu:
        bench.error(f"{options.dtype} runs only with --gpu")
    report = import_module("fastact.bench.gpu" if options.gpu else "fastact.bench.report").report
    report(options.functions or known, options.dtype)
