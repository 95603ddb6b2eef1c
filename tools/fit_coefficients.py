"""Fit the minimax polynomials and write them to fastact/expr/coefficients.py.

Run `python tools/fit_coefficients.py`. It needs mpmath.
"""

import textwrap
from collections.abc import Callable, Iterable
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from mpmath import mp, mpf

Function = Callable[[mpf], mpf]

TARGET = Path(__file__).parent.parent / "fastact" / "expr" / "coefficients.py"
EXPM1_DEGREE = {"float32": 4, "float64": 9}
ATANH_DEGREE = {"float32": 3, "float64": 9}
NORMAL_TAIL_DEGREE = {"float32": 6, "float64": 14}
NORMAL_TAIL_KEY_SCALE = {"float32": 1.0, "float64": 0.375}


def minimax(f: Function, weight: Function, low: mpf, high: mpf, degree: int) -> list[mpf]:
    """The polynomial with the least weighted error, by Remez's exchange on a dense grid."""
    count = 40 * (degree + 2)
    grid = [low + (high - low) * (1 - mp.cospi((i + 0.5) / mpf(count))) / 2 for i in range(count)]
    samples = [(x, f(x), weight(x)) for x in grid]
    nodes = samples[20::40]
    for _ in range(8):
        system = [
            [*(x**k for k in range(degree + 1)), (-1) ** i / w] for i, (x, _, w) in enumerate(nodes)
        ]
        *terms, _ = mp.lu_solve(system, [y for _, y, _ in nodes])
        errors = [((mp.polyval(terms[::-1], x) - y) * w, (x, y, w)) for x, y, w in samples]
        lobes = groupby(errors, key=lambda error: error[0] > 0)
        peaks = [max(lobe, key=lambda error: abs(error[0])) for _, lobe in lobes]
        while len(peaks) > degree + 2:
            peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
        nodes = [sample for _, sample in peaks]
    print(f"degree {degree}: relative error {float(max(abs(e) for e, _ in errors)):.2g}")
    return terms


def fit_expm1(name: str) -> list[mpf]:
    edge = mp.ln2 / 2 * 1.001
    rest = minimax(
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: abs(r**2 / mp.expm1(r)),
        -edge,
        edge,
        EXPM1_DEGREE[name],
    )
    return [mpf(1), *rest]


def fit_atanh(name: str) -> list[mpf]:
    return minimax(
        lambda q: (mp.atanh(mp.sqrt(q)) / mp.sqrt(q) - 1) / q,
        lambda q: q,
        mpf(0),
        mpf(1) / 9,
        ATANH_DEGREE[name],
    )


def tail_factor(x: mpf) -> mpf:
    return mp.ncdf(-x) * mp.exp(x * x / 2)


def fit_tail_piece(name: str, low: mpf, high: mpf) -> list[mpf]:
    """The centre, then the terms about it. The centre is one whose constant term is exact."""
    rounded = np.dtype(name).type
    middle = (low + high) / 2
    terms = minimax(
        lambda t: tail_factor(middle + t),
        lambda t: 1 / tail_factor(middle + t),
        low - middle,
        high - middle,
        NORMAL_TAIL_DEGREE[name],
    )

    def fitted(x: mpf) -> mpf:
        return mp.polyval(terms[::-1], x - middle)

    def rounding_error(x: mpf) -> mpf:
        return abs(fitted(x) - float(rounded(fitted(x))))

    centre = min((middle + mpf(i) / 2**16 for i in range(-100, 100)), key=rounding_error)
    centre = mpf(float(rounded(centre)))
    return [centre, *mp.taylor(fitted, centre, len(terms) - 1)]


def fit_tail(name: str) -> list[list[mpf]]:
    keys = [2 ** (i // 4) * (1 + mpf(i % 4) / 4) for i in range(17)]
    edges = [mpf(float(np.float32((key - 1) / NORMAL_TAIL_KEY_SCALE[name]))) for key in keys]
    return [fit_tail_piece(name, low, high) for low, high in pairwise(edges)]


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
        "}\n\n# P(Z > x) * exp(x**2 / 2), in a piece for each quarter octave of 1 + scale * x.",
        "# A piece is its centre, then its terms in powers of x - centre.",
        f"NORMAL_TAIL_KEY_SCALE = {NORMAL_TAIL_KEY_SCALE}".replace("'", '"'),
        "NORMAL_TAIL: dict[str, tuple[tuple[float, ...], ...]] = {",
    ]
    for name in names:
        pieces = (row(name, piece, "        (") for piece in fit_tail(name))
        lines += [f'    "{name}": (', *pieces, "    ),"]
    return "\n".join([*lines, "}\n"])


if __name__ == "__main__":
    TARGET.write_text(module_text())
