"""Fit the minimax polynomials and write them to fastact/expr/coefficients.py.

Run `python tools/fit_coefficients.py`. It needs mpmath.
"""

import json
import textwrap
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path

import numpy as np
from mpmath import mp, mpf

Function = Callable[[mpf], mpf]

TARGET = Path(__file__).parent.parent / "fastact" / "expr" / "coefficients.py"
EXPM1_DEGREE = {"float32": 4, "float64": 9}
ATANH_DEGREE = {"float32": 3, "float64": 9}
TANH_END = {"float32": 9.5, "float64": 19.5}  # from here on, tanh(x)**2 rounds to 1
SHORTFALL_DEGREES = {"float32": (3, 3), "float64": (8, 8)}
SQUARED_DEGREES = {"float32": (3, 4), "float64": (9, 10)}
HAZARD_DEGREES = {"float32": (3, 4), "float64": (9, 10)}
NORMAL_REACH = {"float32": 15, "float64": 39}  # from here on, the tail rounds to 0


def polynomial(x: mpf, terms: list[mpf]) -> mpf:
    """From the constant up. `polyval` has no spelling that both mpmath 1.3 and 1.4 accept."""
    return mp.fdot((term, x**power) for power, term in enumerate(terms))


def minimax(
    f: Function, weight: Function, grid: Function, degree: int, below: int = 0
) -> list[mpf]:
    """The polynomial with the least weighted error, by Remez's exchange on a dense grid.

    `grid` maps [0, 1] onto the domain. With `below`, it is divided by a monic polynomial of that
    degree, whose other terms follow its own.
    """
    unknowns = degree + below + 2
    points = (grid((1 - mp.cospi((i + 0.5) / (40 * unknowns))) / 2) for i in range(40 * unknowns))
    samples = [(x, f(x), weight(x)) for x in points]
    nodes, terms = samples[20::40], [mpf(1)] * (unknowns - 1)

    def divisor(x: mpf) -> mpf:
        return polynomial(x, [*terms[degree + 1 :], 1])

    for _ in range(8):
        for _ in range(4 if below else 1):  # the level is scaled by the divisor, which is unknown
            system = [
                [
                    *(x**k for k in range(degree + 1)),
                    *(-y * x**k for k in range(below)),
                    (-1) ** i * divisor(x) / w,
                ]
                for i, (x, y, w) in enumerate(nodes)
            ]
            *terms, _ = mp.lu_solve(system, [y * x**below for x, y, _ in nodes])
        errors = [
            ((polynomial(x, terms[: degree + 1]) / divisor(x) - y) * w, (x, y, w))
            for x, y, w in samples
        ]
        lobes = groupby(errors, key=lambda error: error[0] > 0)
        peaks = [max(lobe, key=lambda error: abs(error[0])) for _, lobe in lobes]
        while len(peaks) > unknowns:
            peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
        nodes = [sample for _, sample in peaks]
    print(f"degree {degree}: relative error {float(max(abs(e) for e, _ in errors)):.2g}")
    return terms


def fit_expm1(name: str) -> list[mpf]:
    edge = mp.ln2 / 2 * 1.001
    rest = minimax(
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: abs(r**2 / mp.expm1(r)),
        lambda t: edge * (2 * t - 1),
        EXPM1_DEGREE[name],
    )
    return [mpf(1), *rest]


def fit_atanh(name: str) -> list[mpf]:
    return minimax(
        lambda q: (mp.atanh(mp.sqrt(q)) / mp.sqrt(q) - 1) / q,
        lambda q: q,
        lambda t: t / 9,
        ATANH_DEGREE[name],
    )


def fit_shortfall(name: str) -> list[mpf]:
    def divisor(q: mpf) -> mpf:
        return q / (1 - mp.tanh(mp.sqrt(q)) / mp.sqrt(q))

    return minimax(
        lambda q: (divisor(q) - 3) / q - 1,
        lambda q: q / divisor(q),
        lambda t: (TANH_END[name] * t) ** 2,
        *SHORTFALL_DEGREES[name],
    )


def fit_squared(name: str) -> list[mpf]:
    return minimax(
        lambda q: 1 / q - mp.csch(mp.sqrt(q)) ** 2,
        lambda q: mp.tanh(mp.sqrt(q)) ** 2,
        lambda t: (TANH_END[name] * t) ** 2,
        *SQUARED_DEGREES[name],
    )


def fit_hazard(name: str) -> list[mpf]:
    def hazard(x: mpf) -> mpf:
        return mp.exp(-x * x / 2) / (2 * mp.ncdf(-x))

    slope, reach = float(np.dtype(name).type(mp.sqrt(mp.pi / 2))), NORMAL_REACH[name]
    return minimax(
        lambda x: slope - (hazard(x) - 1) / x,
        lambda x: x / hazard(x),
        lambda t: 4 * reach * t / (4 + reach * (1 - t)),  # it bends most near 0
        *HAZARD_DEGREES[name],
    )


def row(name: str, values: Iterable[mpf], opening: str) -> str:
    digits = ", ".join(str(np.dtype(name).type(value)) for value in values)
    indent = " " * len(opening)
    return textwrap.fill(f"{digits}),", 100, initial_indent=opening, subsequent_indent=indent)


@mp.workdps(60)
def module_text() -> str:
    names = list(EXPM1_DEGREE)
    lines = [
        '"""Minimax coefficients, lowest power first. Written by tools/fit_coefficients.py."""',
        "\n# fmt: off\n\n# expm1(r) / r, for |r| <= ln(2) / 2\nEXPM1 = {",
        *(row(name, fit_expm1(name), f'    "{name}": (') for name in names),
        "}\n\n# (atanh(s) / s - 1) / s**2 in powers of s**2, for s <= 1/3\nATANH = {",
        *(row(name, fit_atanh(name), f'    "{name}": (') for name in names),
        "}\n\n# The rest are ratios: a numerator, and then a monic denominator.",
        f"\nTANH_END = {json.dumps(TANH_END)}",
        "\n# 1 - tanh(x) / x is q / (3 + q * (1 + ratio)), in powers of q = x**2, up to TANH_END",
        "TANH_SHORTFALL = {",
        *(row(name, fit_shortfall(name), f'    "{name}": (') for name in names),
        "}\n\n# tanh(x)**2 is q / (1 + q * (1 - ratio)), likewise\nTANH_SQUARED = {",
        *(row(name, fit_squared(name), f'    "{name}": (') for name in names),
        "}\n\n# exp(-x**2 / 2) / P(|Z| > x) is 1 + x * (sqrt(pi / 2) - ratio), the root rounded",
        "HAZARD = {",
        *(row(name, fit_hazard(name), f'    "{name}": (') for name in names),
    ]
    return "\n".join([*lines, "}\n"])


if __name__ == "__main__":
    TARGET.write_text(module_text())
