"""The other ways to reach a formula on the CPU, beside the plain call."""

from functools import partial

import numba
import numpy as np

import fastact as fa
from fastact.bench.cases import Case
from fastact.bench.matrix import MIDDLE
from fastact.bench.timing import level_the_field, take_turns

from .common import some, tracked

WAYS = ("ufunc", "grad_ufunc", "njit loop", "cython")


@numba.njit
def loop(f, x, y, slope):
    for i in range(x.size):
        y[i], slope[i] = f.value_and_grad(x[i])


def on_cython(call):
    with fa.use_backend("cython"):
        return call()


def costs(f, x):
    both = partial(f.value_and_grad, x)
    pairs = [
        (partial(f.ufunc, x), partial(f, x)),
        (partial(f.grad_ufunc, x), partial(f.grad, x)),
        (partial(loop, f, x, *np.empty((2, x.size), x.dtype)), both),
        (partial(on_cython, both), both),
    ]
    times = (take_turns({"way": way, "plain": plain}) for way, plain in pairs)
    return {way: time["way"] / time["plain"] for way, time in zip(WAYS, times, strict=True)}


class Interfaces:
    timeout = 300

    def setup_cache(self):
        level_the_field()
        x = Case("tanh", "value", MIDDLE).arrays()["x"].ravel()
        return {name: costs(fa.activations[name], x) for name in some(fa.activations)}

    @tracked("times the plain call", function=some(fa.activations), way=WAYS)
    def track_cost(self, results, function, way):
        return results[function][way]
