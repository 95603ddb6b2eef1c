"""PyTorch, eager and compiled. Derivatives call the backward kernels, with no autograd graph."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional

import fastact as fa
from fastact.bench.cases import ROW_FUNCTIONS, Case, users_mish
from fastact.bench.peers import Contenders
from fastact.bench.peers.with_numpy import SELU_ALPHA, SELU_SCALE

aten = torch.ops.aten
type Spelling = Callable[..., Any]


def _from_input(backward: Spelling, *rest: Any, **named: Any) -> Spelling:
    return lambda dy, x, y: backward(dy, x, *rest, **named)


def _from_output(backward: Spelling, *rest: Any) -> Spelling:
    return lambda dy, x, y: backward(dy, *rest, y())


def _ramp(x: Any) -> Any:
    return functional.hardsigmoid(3 * x)


# The value from x, and dy times the derivative, from dy, x and a function that gives y.
KERNELS: dict[str, tuple[Spelling, Spelling]] = {
    "linear": (torch.clone, lambda dy, x, y: dy.clone()),
    "step": (
        lambda x: torch.ge(x, 0, out=torch.empty_like(x)),
        lambda dy, x, y: torch.zeros_like(x),
    ),
    "sigmoid": (torch.sigmoid, _from_output(aten.sigmoid_backward)),
    "tanh": (torch.tanh, _from_output(aten.tanh_backward)),
    "exp": (torch.exp, lambda dy, x, y: dy * y()),
    "relu": (torch.relu, _from_input(aten.threshold_backward, 0)),
    "relu6": (functional.relu6, _from_input(aten.hardtanh_backward, 0, 6)),
    "leaky_relu": (functional.leaky_relu, _from_input(aten.leaky_relu_backward, 0.01, False)),
    "elu": (functional.elu, _from_output(aten.elu_backward, 1, 1, 1, True)),
    "celu": (functional.celu, _from_output(aten.elu_backward, 1, 1, 1, True)),
    "selu": (functional.selu, _from_output(aten.elu_backward, SELU_ALPHA, SELU_SCALE, 1, True)),
    "gelu": (functional.gelu, _from_input(aten.gelu_backward)),
    "gelu_tanh": (
        partial(functional.gelu, approximate="tanh"),
        _from_input(aten.gelu_backward, approximate="tanh"),
    ),
    "gelu_sigmoid": (
        lambda x: x * torch.sigmoid(1.702 * x),
        lambda dy, x, y: aten.silu_backward(dy, 1.702 * x),
    ),
    "silu": (functional.silu, _from_input(aten.silu_backward)),
    "mish": (functional.mish, _from_input(aten.mish_backward)),
    "hardtanh": (functional.hardtanh, _from_input(aten.hardtanh_backward, -1, 1)),
    "hardsigmoid": (functional.hardsigmoid, _from_input(aten.hardsigmoid_backward)),
    "hardswish": (functional.hardswish, _from_input(aten.hardswish_backward)),
    "hardshrink": (functional.hardshrink, _from_input(aten.hardshrink_backward, 0.5)),
    "softshrink": (functional.softshrink, _from_input(aten.softshrink_backward, 0.5)),
}

# Where there is no backward kernel: the value, and the derivative from x and that function.
SLOPES: dict[str, tuple[Spelling, Spelling]] = {
    "prelu": (functional.prelu, lambda x, y, alpha: torch.where(x > 0, 1, alpha)),
    "softplus": (functional.softplus, lambda x, y: torch.sigmoid(x)),
    "log_sigmoid": (functional.logsigmoid, lambda x, y: torch.sigmoid(-x)),
    "relu_squared": (lambda x: torch.relu(x).square_(), lambda x, y: torch.relu(x).mul_(2)),
    "softsign": (functional.softsign, lambda x, y: (1 + x.abs()) ** -2),
    "tanhshrink": (functional.tanhshrink, lambda x, y: torch.tanh(x).square_()),
    "squareplus": (
        lambda x: 0.5 * (x + torch.sqrt(x * x + 4)),
        lambda x, y: y() / torch.sqrt(x * x + 4),
    ),
    "sparse_sigmoid": (_ramp, lambda x, y: (x.abs() < 1).to(x.dtype) * 0.5),
    "sparse_plus": (lambda x: torch.maximum(_ramp(x) ** 2, x), lambda x, y: _ramp(x)),
}


def _softmax_loss(x: Any, target: Any) -> Any:
    logs = torch.log_softmax(x, -1)
    loss, p = functional.nll_loss(logs, target, reduction="none"), logs.exp_()
    if torch.compiler.is_compiling():
        return loss, torch.where(torch.arange(x.shape[-1]) == target[:, None], p - 1, p)
    return loss, p.scatter_add_(-1, target[:, None], p.new_full((len(p), 1), -1))


FUSIONS: dict[str, Spelling] = {
    "swiglu": lambda x, up, dy: (aten.silu_backward(dy * up, x), functional.silu(x).mul_(dy)),
    "users_mish": lambda x: torch.func.jvp(partial(users_mish, torch), (x,), (torch.ones_like(x),)),
    "softmax_cross_entropy": _softmax_loss,
    "sigmoid_cross_entropy": lambda x, target: (
        functional.binary_cross_entropy_with_logits(x, target, reduction="none"),
        torch.sigmoid(x).sub_(target),
    ),
}


def _along_rows(case: Case) -> Spelling:
    value = partial(getattr(torch, case.function), dim=case.axis)

    def call(x: Any, bias: Any = None, dy: Any = None) -> Any:
        y = x if case.call == "from_output" else value(x if bias is None else x + bias)
        if dy is None:
            return y
        return getattr(aten, f"_{case.function}_backward_data")(dy, y, case.axis, y.dtype)

    return call


def _spelling(case: Case, ones: Any) -> Spelling:
    if case.function in ROW_FUNCTIONS:
        return _along_rows(case)
    value, derivative = (KERNELS | SLOPES)[case.function]

    def call(x: Any, bias: Any = None, dy: Any = None, **rest: Any) -> Any:
        x, alpha = x if bias is None else x + bias, rest.values()
        if case.call == "value":
            return value(x, *alpha)
        if dy is not None and case.function in KERNELS:
            return derivative(dy, x, lambda: value(x))
        if dy is not None:
            dx = dy * derivative(x, lambda: value(x), *alpha)
            return (dx, (dy * x.clamp(max=0)).sum(0)) if alpha else dx
        y = value(x, *alpha)
        if case.function in SLOPES:
            return y, derivative(x, lambda: y, *alpha)
        dy = torch.ones_like(x) if torch.compiler.is_compiling() else ones
        return y, derivative(dy, x, lambda: y)

    return call


def _tensor(array: Any) -> Any:
    if array.dtype.name == "bfloat16":
        return torch.tensor(array.astype("float32")).bfloat16()
    return torch.tensor(array) if array.base is None else torch.from_numpy(array)


def contenders(case: Case) -> Contenders:
    torch.set_num_threads(fa.get_num_threads())
    return on_tensors(case, {name: _tensor(array) for name, array in case.arrays().items()})


def on_tensors(case: Case, tensors: dict[str, Any]) -> Contenders:
    call = FUSIONS.get(case.function) or _spelling(case, torch.ones_like(tensors["x"]))
    torch.compiler.reset()  # or it stops compiling `call` after a few cases
    compiled = torch.compile(call, dynamic=False, fullgraph=True)
    return {"PyTorch": partial(call, **tensors), "torch.compile": partial(compiled, **tensors)}
