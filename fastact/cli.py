"""The command line: `python -m fastact`."""

import argparse
from collections.abc import Sequence
from importlib import import_module

from fastact.bench.matrix import tables
from fastact.info import describe

USUAL_TABLES = ("value", "value_and_grad", "rows")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="fastact", description="Fused activation kernels.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=about, description=f"Show {about}.")

    command("info", "versions, the back end in use and why, and its instruction set")
    bench = command("bench", "this machine's speed and error, beside the installed peers")
    titles = [*tables(), "overheads"]
    rows = (cases for table in tables().values() for cases in table.rows.values())
    known = list(dict.fromkeys(case.function for cases in rows for case in cases))
    bench.add_argument("functions", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    bench.add_argument("--tables", nargs="+", choices=[*titles, "all"], default=USUAL_TABLES)
    bench.add_argument(
        "--dtype", choices=["float32", "float64", "float16", "bfloat16"], default="float32"
    )
    bench.add_argument("--threads", type=int, default=1, help="for every library (default: 1)")
    bench.add_argument("--gpu", action="store_true", help="on a GPU, beside CuPy and PyTorch")

    options = parser.parse_args(arguments)
    if options.command == "info":
        print(describe())
        return
    if unknown := set(options.functions) - set(known):
        bench.error(f"no function named {min(unknown)!r}: choose from {', '.join(known)}")
    functions = options.functions or known
    if options.gpu:
        import_module("fastact.bench.gpu").report(functions, options.dtype)
    else:
        chosen = titles if "all" in options.tables else options.tables
        import_module("fastact.bench.report").report(
            functions, chosen, options.dtype, options.threads
        )
