"""Inputs that went wrong in other libraries, by the report that showed it.

Each is tried in every type, and at every place in a register.
"""

from collections import Counter
from math import inf, nan

import numpy as np
from ml_dtypes import bfloat16
from mpmath import exp, log1p, mpf

import fastact as fa
from tests.references import Setting, ulps

TYPES = (np.float32, np.float64, np.float16, bfloat16)
TANH_FORM = {"approximate": "tanh"}

# The function, its parameters, the order of the derivative, and the inputs.
ELEMENTWISE = {
    "pytorch#192318": ("gelu", {}, 0, [-inf]),
    "pytorch#185770": ("gelu", {}, 0, [inf]),
    "pytorch#187806": ("gelu", {}, 0, [-4, -5, -5.5, -6, -8, -10]),
    "tt-metal#56604": ("gelu", TANH_FORM, 0, [-4, -6, -9]),
    "opencv#28836": ("gelu", TANH_FORM, 0, [10.6, 40]),
    "pytorch#195197": ("silu", {}, 0, [-inf]),
    "tt-metal#55714": ("silu", {}, 0, [-88, -90, -91.5]),
    "pytorch#195682": ("silu", {}, 2, [40.410841513445845]),
    "coremltools#2618": ("mish", {}, 0, [-inf]),
    "mindspore#379": ("mish", {}, 0, [inf]),
    "dlib#1938": ("mish", {}, 1, [30, 5000]),
    "onnxruntime#22557": ("sigmoid", {}, 0, [-18, -18.25, -18.5625]),
    "scipy#3387": ("sigmoid", {}, 0, [710, 1000]),
    "pytorch#195527": ("sigmoid", {}, 1, [40, -40]),
    "pytorch#195685": ("tanh", {}, 1, [-9.010913848876953]),
    "deeplearning4j#7382": ("tanh", {}, 0, [-1e4, -100, 100, 1e4]),
    "jax#39795": ("elu", {}, 1, [-40]),
    "tensorflow#116943": ("selu", {}, 0, [-1e-6, -1e-8, -1e-10]),
    "pytorch#195075": ("elu", {}, 1, [nan]),
    "pytorch#147801": ("hardswish", {}, 1, [-3, -2, 2, 3]),
    "Paddle#35386": ("hardswish", {}, 0, [11648, 11448, 65504]),
    "tinygrad#18063": ("hardsigmoid", {}, 0, [1e8, 3e8, inf]),
    "tvm#18631": ("hardsigmoid", {}, 0, [nan]),
    "aesara#260": ("softplus", {}, 0, [17, 20.5, 30]),
    "burn#5373": ("softplus", {}, 0, [20, 50, 100]),
    "jax#2140": ("log_sigmoid", {}, 1, [0]),
    "tt-metal#51979": ("softsign", {}, 0, [2.0**127, -(2.0**127), 3.4028234663852886e38]),
}

_LONG, _SMALL = (1 << 18) - 1, exp(-17)

# The function, a row as runs of equal entries, and the true result for each run or for the row.
ROWS = {
    "scipy#21597": ("logsumexp", {0: 1, -40: 1}, [log1p(exp(-40))]),
    "tinygrad#17822": ("logsumexp", {-inf: 3}, [-inf]),
    "jax#6811": ("logsumexp.backward", {-inf: 2}, [0]),
    "scipy#20511": ("logsumexp", {}, [-inf]),
    "pytorch#113708": ("log_softmax", {20: 1, 0: 1}, [-log1p(exp(-20)), -20 - log1p(exp(-20))]),
    "last#43": ("log_softmax", {0: 70_000}, [-log1p(69_999)]),
    "pytorch#158310": ("log_softmax", {-20_000: 1}, [0]),
    "tt-metal#52045": (
        "softmax",
        {0: 1, -17: _LONG},
        [1 / (1 + _LONG * _SMALL), _SMALL / (1 + _LONG * _SMALL)],
    ),
    "jax#7643": ("softmax", {}, []),
    "mlx#1467": ("softmax", {-inf: 128}, [0]),
    "scipy#23225": ("softmax", {1: 2, inf: 1}, [0, 1]),
}


def check_elementwise(report, dtype, run):
    """`run(function, *arrays, **options)` makes the call on some back end."""
    name, parameters, order, inputs = ELEMENTWISE[report]
    setting = Setting(name, parameters)
    with np.errstate(over="ignore"):
        x = np.array(inputs, float).astype(dtype)
    every_place = np.tile(x, 67)
    if order:
        got = run(setting.function.grad, every_place, order=order, **parameters)
    else:
        got = run(setting.function, every_place, **parameters)
    if np.isnan(inputs).any():
        assert np.isnan(got).all()
        return
    assert got.tobytes() == np.tile(got[: x.size], 67).tobytes()
    bound = 1 if x.itemsize == 2 else (3.5, 5, 16)[order]
    assert ulps(got[: x.size], setting.exact(x.astype(float))[order]).max() <= bound


def check_rows(report, dtype, run):
    name, runs, exact = ROWS[report]
    row = np.array(list(Counter(runs).elements()), float).astype(dtype)
    functions = {"logsumexp.backward": lambda x, axis: fa.logsumexp.backward(1.0, x=x, axis=axis)}
    function = functions.get(name) or getattr(fa, name)
    for x, axis in ((row, -1), (np.tile(row[:, None], 4), 0)):
        got = run(function, x, axis=axis)
        assert got.shape == (x.shape[1:] if name == "logsumexp" else x.shape)
        pieces = [got] if name == "logsumexp" else np.split(got, np.cumsum([*runs.values()]))
        for piece, true in zip(pieces, exact, strict=False):
            distinct = np.unique(np.asarray(piece))
            bound = 1 if x.itemsize == 2 else 5
            assert ulps(distinct, [mpf(true)] * distinct.size).max() <= bound
