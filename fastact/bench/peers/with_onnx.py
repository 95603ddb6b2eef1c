"""ONNX Runtime, in float32. It has no derivatives, so those are spelled out."""

import math
from functools import partial

import onnx
import onnxruntime

import fastact as fa
from fastact.bench.cases import ROW_FUNCTIONS, Case
from fastact.bench.peers import Contenders
from fastact.bench.peers.with_numpy import ROOT_2_OVER_PI, SELU_ALPHA, SELU_SCALE

CONSTANTS = {
    "zero": 0.0,
    "one": 1.0,
    "half": 0.5,
    "three": 3.0,
    "four": 4.0,
    "six": 6.0,
    "sixth": 1 / 6,
    "minus_one": -1.0,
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
WITHIN = "size = Abs(x) b = Less(size, {}) within = Cast<to=1>(b)"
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
    "silu": ("s = Sigmoid(x) y = Mul(x, s)", GATED.format("one")),
    "mish": (
        "y = Mish(x)",
        "g = Div(y, x) q = Mul(g, y) r = Sub(x, q) s = Sigmoid(x) u = Mul(r, s) d = Add(g, u)",
    ),
    "celu": ("y = Celu(x)", "t = Min(y, zero) d = Add(t, one)"),
    "exp": ("y = Exp(x)", "d = Mul(y, one)"),
    "log_sigmoid": ("n = Neg(x) s = Softplus(n) y = Neg(s)", "d = Sigmoid(n)"),
    "tanhshrink": ("t = Tanh(x) y = Sub(x, t)", "d = Mul(t, t)"),
    "softsign": ("y = Softsign(x)", "g = Div(y, x) d = Mul(g, g)"),
    "squareplus": (
        "q = Mul(x, x) s = Add(q, four) r = Sqrt(s) t = Add(x, r) y = Mul(t, half)",
        "d = Div(y, r)",
    ),
    "relu_squared": ("r = Relu(x) y = Mul(r, r)", "d = Add(r, r)"),
    "relu6": ("y = Clip(x, zero, six)", "b = Equal(x, y) d = Cast<to=1>(b)"),
    "hardtanh": ("y = Clip(x, minus_one, one)", "b = Equal(x, y) d = Cast<to=1>(b)"),
    "hardsigmoid": (
        "y = HardSigmoid<alpha=0.16666667>(x)",
        f"{WITHIN.format('three')} d = Mul(within, sixth)",
    ),
    "sparse_sigmoid": (
        "y = HardSigmoid<alpha=0.5>(x)",
        f"{WITHIN.format('one')} d = Mul(within, half)",
    ),
    "hardswish": (
        "y = HardSwish(x)",
        f"{WITHIN.format('three')} g = Div(y, x) t = Mul(x, sixth) u = Mul(t, within) "
        "d = Add(g, u)",
    ),
    "sparse_plus": ("s = HardSigmoid<alpha=0.5>(x) q = Mul(s, s) y = Max(q, x)", "d = Identity(s)"),
    "hardshrink": ("y = Shrink<lambd=0.5>(x)", "d = Div(y, x)"),
    "softshrink": ("y = Shrink<lambd=0.5, bias=0.5>(x)", "s = Sign(y) d = Abs(s)"),
    "softmax": ("y = Softmax<axis=AXIS>(x)", ""),
    "log_softmax": ("y = LogSoftmax<axis=AXIS>(x)", ""),
    "logsumexp": ("a = Constant<value_ints=[AXIS]>() y = ReduceLogSumExp<keepdims=0>(x, a)", ""),
}


def contenders(case: Case) -> Contenders:
    if case.dtype != "float32" or case.function not in SPELLINGS:
        return {}
    if case.function in ("prelu", *ROW_FUNCTIONS) and case.call in ("backward", "from_output"):
        return {}
    arrays, (value, slope) = case.arrays(), SPELLINGS[case.function]
    results, nodes = {
        "value": (["y"], value),
        "value_and_grad": (["y", "d"], f"{value} {slope}"),
        "backward": (["dx"], f"{value} {slope} dx = Mul(d, dy)"),
    }[case.call]
    if "bias" in arrays:
        arrays["unbiased"], nodes = arrays.pop("x"), f"x = Add(unbiased, bias) {nodes}"
    inputs = ", ".join(f"float{list(array.shape)} {name}" for name, array in arrays.items())
    constants = ", ".join(f"float {name} = {{{value}}}" for name, value in CONSTANTS.items())
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 20]> peer ({inputs}) => ({", ".join(results)}) '
        f"<{constants}> {{ {nodes.replace('AXIS', str(case.axis))} }}"
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = fa.get_num_threads(), 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return {"ONNX Runtime": partial(session.run, results, arrays)}
