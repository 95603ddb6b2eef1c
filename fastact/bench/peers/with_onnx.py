"""ONNX Runtime, in float32. It has no derivatives, so those are spelled out."""

import math
from functools import partial

import onnx
import onnxruntime

from fastact.bench.cases import Case
from fastact.bench.peers import Contenders
from fastact.bench.peers.with_numpy import ROOT_2_OVER_PI, SELU_ALPHA, SELU_SCALE

CONSTANTS = {
    "zero": 0.0,
    "one": 1.0,
    "leak": 0.01,
    "rate": 1.702,
    "minus_half": -0.5,
    "peak": 1 / math.sqrt(2 * math.pi),
    "floor": SELU_SCALE * SELU_ALPHA,
    "jump": SELU_SCALE * (1 - SELU_ALPHA),
    "g1": 2 * ROOT_2_OVER_PI,
    "g3": 6 * ROOT_2_OVER_PI * 0.044715,
}
ON = "above = Greater(x, zero) on = Cast<to=1>(above)"
GATED = "gate = Div(y, x) off = Sub(one, gate) t = Mul(y, off) u = Mul(t, {}) d = Add(gate, u)"

# The nodes that give y, and those that then give the derivative d.
SPELLINGS = {
    "linear": ("y = Identity(x)", "s = Shape(x) d = Expand(one, s)"),
    "step": ("b = GreaterOrEqual(x, zero) y = Cast<to=1>(b)", "d = Mul(y, zero)"),
    "sigmoid": ("y = Sigmoid(x)", "t = Sub(one, y) d = Mul(y, t)"),
    "tanh": ("y = Tanh(x)", "t = Mul(y, y) d = Sub(one, t)"),
    "relu": ("y = Relu(x)", f"{ON} d = Identity(on)"),
    "leaky_relu": ("y = LeakyRelu(x)", f"{ON} d = Max(on, leak)"),
    "prelu": ("y = PRelu(x, alpha)", f"{ON} d = Max(on, alpha)"),
    "elu": ("y = Elu(x)", "t = Min(y, zero) d = Add(t, one)"),
    "selu": (
        "y = Selu(x)",
        f"{ON} t = Min(y, zero) u = Add(t, floor) v = Mul(on, jump) d = Add(u, v)",
    ),
    "softplus": ("y = Softplus(x)", "d = Sigmoid(x)"),
    "gelu": (
        "y = Gelu(x)",
        "gate = Div(y, x) q = Mul(x, x) h = Mul(q, minus_half) e = Exp(h) t = Mul(e, x) "
        "u = Mul(t, peak) d = Add(gate, u)",
    ),
    "gelu_tanh": (
        'y = Gelu<approximate="tanh">(x)',
        f"q = Mul(x, x) r = Mul(q, g3) g = Add(r, g1) {GATED.format('g')}",
    ),
    "gelu_sigmoid": ("z = Mul(x, rate) s = Sigmoid(z) y = Mul(x, s)", GATED.format("rate")),
}


def contenders(case: Case) -> Contenders:
    if case.dtype != "float32":
        return {}
    arrays = dict(zip(("x", "alpha"), case.arrays(), strict=False))
    results = ["y"] if case.call == "value" else ["y", "d"]
    nodes = SPELLINGS.get(case.function, (f"y = Softmax<axis={case.axis}>(x)",))[: len(results)]
    inputs = ", ".join(f"float{list(array.shape)} {name}" for name, array in arrays.items())
    outputs = ", ".join(f"float{list(case.shape)} {name}" for name in results)
    constants = ", ".join(f"float {name} = {{{value}}}" for name, value in CONSTANTS.items())
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20]> '
        f"peer ({inputs}) => ({outputs}) <{constants}> {{ {' '.join(nodes)} }}"
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return {"ONNX Runtime": partial(session.run, results, arrays)}
