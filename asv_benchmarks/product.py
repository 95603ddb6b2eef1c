"""fastact alone, on every combination of the choices that a call has."""

import math
from itertools import product

import fastact as fa
from fastact.bench.cases import Case
from fastact.bench.timing import race

from .common import some, tracked

CHOICES = {
    "function": some(["gelu", "relu"]),
    "call": some(["value", "value_and_grad", "backward"]),
    "dtype": some(["float32", "float64", "float16", "bfloat16"]),
    "size": some([64, 1 << 15, 1 << 20, 1 << 26]),
    "layout": some(["plain", "bias", "slice"]),
    "backend": some(["numba", "cython"]),
    "threads": some([1, 2]),
}


def _case(function, call, dtype, size, layout, backend=None):
    side = 1 << math.isqrt(size).bit_length() - 1
    return Case(function, call, (size // side, side), dtype, layout=layout, backend=backend)


class Product:
    timeout = 7200

    def setup_cache(self):
        times = {}
        for key in product(*list(CHOICES.values())[:5]):
            call = _case(*key).on(**_case(*key).arrays())
            for backend, threads in product(CHOICES["backend"], CHOICES["threads"]):
                fa.set_num_threads(threads)
                times[*key, backend, threads] = race(_case(*key, backend), {"": call})[""]
        return times

    @tracked("ns per element", **CHOICES)
    def track_time(self, times, *key):
        return times[key]


class PeakMemory:
    """The process's, with an input of 256 MB."""

    params = (some(["gelu", "softmax", "softmax_cross_entropy"]), ["new", "in place"])
    param_names = ("function", "result")

    def setup(self, function, result):
        call = "value_and_grad" if function.endswith("entropy") else "value"
        case = Case(function, call, (2048, 32))
        arrays = case.arrays()
        arrays["x"] = arrays["x"].repeat(1024, axis=1)
        self.call = case.on(**arrays, out=arrays["x"] if result == "in place" else None)

    def peakmem_call(self, function, result):
        self.call()
