"""The command line: `python -m fastact`."""

import argparse
from collections.abc import Sequence
from importlib import import_module

import fastact as fa
from fastact.bench.matrix import tables
from fastact.guide.listing import catalogue
from fastact.info import describe

USUAL_TABLES = ("value", "value_and_grad", "rows")
OTHER_TABLES = ("overheads", "threads")
TYPES = ("float32", "float64", "float16", "bfloat16")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="fastact", description="Fused activation kernels.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, about: str, run: object) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=about, description=f"Show {about}.")
        own.set_defaults(run=run, refuse=own.error)
        return own

    command("info", "versions, the back end in use and why", lambda _: print(describe()))
    command("list", "the activations, with their properties", lambda _: print(catalogue()))
    plot = command("plot", "functions with their derivatives", _plot)
    plot.add_argument(
        "names", nargs="*", metavar="NAME", help="as in list, or softmax (default: all)"
    )
    plot.add_argument("-o", "--output", required=True, metavar="FILE", help="such as relu.png")
    bench = command("bench", "this machine's speed and error, beside the installed peers", _bench)
    bench.add_argument("functions", nargs="*", metavar="FUNCTION", help="(default: all)")
    bench.add_argument(
        "--tables", nargs="+", choices=[*tables(), *OTHER_TABLES, "all"], default=USUAL_TABLES
    )
    bench.add_argument("--dtype", choices=TYPES, default="float32")
    bench.add_argument("--threads", type=int, default=1, help="for every library (default: 1)")
    bench.add_argument("--gpu", action="store_true", help="on a GPU, beside CuPy and PyTorch")
    options = parser.parse_args(arguments)
    options.run(options)


def _plot(options: argparse.Namespace) -> None:
    try:
        fa.plot(*options.names).savefig(options.output)
    except (ImportError, OSError, ValueError) as error:
        options.refuse(str(error))


def _bench(options: argparse.Namespace) -> None:
    rows = (cases for table in tables().values() for cases in table.rows.values())
    known = list(dict.fromkeys(case.function for cases in rows for case in cases))
    if unknown := set(options.functions) - set(known):
        options.refuse(f"no function named {min(unknown)!r}: choose from {', '.join(known)}")
    if options.threads < 1:
        options.refuse(f"--threads is {options.threads}, but must be at least 1")
    functions = options.functions or known
    if options.gpu:
        import_module("fastact.bench.gpu").report(functions, options.dtype)
        return
    titles = [*tables(), *OTHER_TABLES] if "all" in options.tables else options.tables
    import_module("fastact.bench.report").report(functions, titles, options.dtype, options.threads)
