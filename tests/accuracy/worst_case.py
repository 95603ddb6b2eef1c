"""The error of a float64 formula near an input, if all its roundings were to go the same way.

float64 has too many inputs to try, and so many that some come near this figure. It is the error
against mpmath, with each step's own share of it replaced by the most that the step can add.
"""

import math
import operator
from fractions import Fraction

import numpy as np
from mpmath import mpf

from fastact.expr.formats import FLOAT64
from fastact.expr.graph import HINTS, IMITATIONS, in_order
from fastact.expr.program import trace
from tests.references import Worst

# The exact result, and its derivative in each operand.
ARITHMETIC = {
    "add": (operator.add, lambda a, b: (1, 1)),
    "sub": (operator.sub, lambda a, b: (1, -1)),
    "mul": (operator.mul, lambda a, b: (b, a)),
    "div": (operator.truediv, lambda a, b: (1 / b, -mpf(a) / b / b)),
    "fma": (lambda a, b, c: a * b + c, lambda a, b, c: (b, a, 1)),
    "sqrt": (
        lambda a: Fraction(math.isqrt(int(a * 4**700)), 2**700),
        lambda a: (0.5 / math.sqrt(a),),
    ),
}


def _bits(x):
    return int(np.float64(x).view(np.uint64))


def _from_bits(bits):
    return float(np.uint64(bits % 2**64).view(np.float64))


# These round nothing. The result is the first or another operand times a constant, or unrelated.
OTHERS = {
    "neg": operator.neg,
    "abs": abs,
    "copysign": math.copysign,
    "at_least": max,
    "at_most": min,
    "where": lambda condition, a, b: a if condition else b,
    "less": operator.lt,
    "less_equal": operator.le,
    "equal": operator.eq,
    "isnan": math.isnan,
    "index_below": lambda a, b: _bits(a) < _bits(b),
    "bit_or": lambda a, b: _from_bits(_bits(a) | _bits(b)),
    "shift_left": lambda a: _from_bits(_bits(a) << 52),
    "shift_right": lambda a: _from_bits(_bits(a) >> 52),
    **dict.fromkeys(IMITATIONS, lambda x, n, *_: math.ldexp(x, round(n))),
}


class Step:
    """One node's value at one input, the error of its rounding, and its derivatives."""

    def __init__(self, value, error=0.0, most=0.0, slopes=()):
        self.value, self.error, self.most, self.slopes = value, error, most, slopes

    @classmethod
    def of(cls, node, operands):
        if node.op in ("seam", *HINTS) or node.is_rare_choice:
            return cls(operands[-1], slopes=[0] * (len(operands) - 1) + [1])
        if node.op in OTHERS:
            return cls._unrounded(node.op, operands)
        if not all(map(math.isfinite, operands)):  # on a side that is not selected
            return cls(math.nan)
        exactly, slopes = ARITHMETIC[node.op]
        exact = exactly(*map(Fraction, operands))
        value = float(exact) if abs(exact) <= FLOAT64.largest else math.nan
        # Any integer would do, so nothing depends on one.
        if math.isnan(value) or abs(value - FLOAT64.rounder) < 1e5:
            return cls(value)
        half_ulp = math.ulp(math.nextafter(value, 0) if abs(exact) < abs(value) else value) / 2
        error = float(Fraction(value) - exact)
        is_exact = abs(error) < half_ulp * 2**-30  # but for a term that only prevents underflow
        return cls(value, error, 0 if is_exact else half_ulp, slopes(*operands))

    @classmethod
    def _unrounded(cls, op, operands):
        value, slopes = OTHERS[op](*operands), []
        if op in ("at_least", "at_most"):  # at a tie, a nudge would show neither operand
            return cls(value, slopes=(1, 0) if value == operands[0] else (0, 1))
        for place, old in enumerate(operands[: 1 if op in IMITATIONS else None]):
            new = old * (1 + 2**-30)
            moved = OTHERS[op](*operands[:place], new, *operands[place + 1 :])
            is_smooth = "shift" not in op and abs(moved - value) <= 2**-29 * abs(value)
            slopes.append((moved - value) / (new - old) if is_smooth and abs(new - old) > 0 else 0)
        return cls(value, slopes=slopes)


def _roundings(root, nodes, steps):
    """The error that they make, and the most that they could."""
    weights, made, most = dict.fromkeys(nodes, 0) | {root: mpf(1)}, 0, 0
    for node in reversed(nodes):
        step, weight = steps[node], weights[node]
        made, most = made + weight * step.error, most + abs(weight) * step.most
        for arg, slope in zip(node.usual_args, step.slopes, strict=False):
            weights[arg] += weight * slope
    return made, most


def worst_case(setting, x):
    """Of the value and the slope, at the default numbers."""
    f = setting.function
    choices, numbers, learned = f._parameters.read((), setting.parameters)
    form = f._forms(choices).value_and_grad[0]
    program = trace(form, FLOAT64, [name for name in form.inputs if name != "bias"])
    loads, roots = program.passes[0].loads, list(program.passes[0].stores.values())
    nodes, exact = in_order(roots, lean=True), setting.exact(x)
    results, floors = f.value_and_grad(x, **setting.parameters), (0 * x, setting.slope_floor(x))
    worst = [Worst(0, 0)] * 2
    for i, own in enumerate(x.tolist()):
        given = dict(zip(program.numbers, numbers, strict=True))
        given |= {node: float([own, *learned][operand]) for node, operand in loads.items()}
        steps = {}
        for node in nodes:
            operands = [steps[arg].value for arg in node.usual_args]
            steps[node] = (
                Step.of(node, operands) if operands else Step(given.get(node, node.detail))
            )
        for order, root in enumerate(roots):
            got, true = results[order][i], exact[order][i]
            assert steps[root].value == got, "the steps must be those of the kernel"
            made, most = _roundings(root, nodes, steps)
            ulp = math.ulp(max(abs(float(true)), floors[order][i]))
            figure = float((abs(mpf(got) - true - made) + most) / ulp)
            assert math.isfinite(figure)
            worst[order] = max(worst[order], Worst(figure, own))
    return worst


def spread_inputs(count, seed=0):
    """Out to where exponentials end, and where gelu's forms and squareplus have the least room."""
    rng = np.random.default_rng(seed)
    spread = rng.choice([-1, 1], count) * 2.0 ** rng.uniform(-10, math.log2(700), count)
    tight = [-1.8534, -0.066, -3.7438, -5.562, -14.909, -0.001]
    return np.append(spread, np.outer(tight, np.linspace(1, 1.0001, 8)))
