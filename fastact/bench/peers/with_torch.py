"""PyTorch, eager and compiled. Derivatives call the backward kernels, with no autograd graph."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from fastact.bench.cases import Case
from fastact.bench.peers import Contenders
from fastact.bench.peers.with_numpy import SELU_ALPHA, SELU_SCALE

aten = torch.ops.aten
torch.set_num_threads(1)


def _gelu_sigmoid_slope(ones: Any, x: Any, y: Any) -> Any:
    return aten.silu_backward(ones, 1.702 * x)


# The value from x, and the derivative from (ones, x, y).
SPELLINGS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "linear": (torch.clone, lambda ones, x, y: torch.ones_like(x)),
    "step": (
        lambda x: torch.ge(x, 0, out=torch.empty_like(x)),
        lambda o, x, y: torch.zeros_like(x),
    ),
    "sigmoid": (torch.sigmoid, lambda ones, x, y: aten.sigmoid_backward(ones, y)),
    "tanh": (torch.tanh, lambda ones, x, y: aten.tanh_backward(ones, y)),
    "relu": (torch.relu, lambda ones, x, y: aten.threshold_backward(ones, y, 0)),
    "leaky_relu": (
        functional.leaky_relu,
        lambda ones, x, y: aten.leaky_relu_backward(ones, x, 0.01, False),
    ),
    "prelu": (functional.prelu, lambda ones, x, y, alpha: torch.where(x > 0, 1, alpha)),
    "elu": (functional.elu, lambda ones, x, y: aten.elu_backward(ones, 1, 1, 1, True, y)),
    "selu": (
        functional.selu,
        lambda ones, x, y: aten.elu_backward(ones, SELU_ALPHA, SELU_SCALE, 1, True, y),
    ),
    "softplus": (functional.softplus, lambda ones, x, y: torch.sigmoid(x)),
    "gelu": (functional.gelu, lambda ones, x, y: aten.gelu_backward(ones, x)),
    "gelu_tanh": (
        partial(functional.gelu, approximate="tanh"),
        lambda ones, x, y: aten.gelu_backward(ones, x, approximate="tanh"),
    ),
    "gelu_sigmoid": (lambda x: x * torch.sigmoid(1.702 * x), _gelu_sigmoid_slope),
}


def contenders(case: Case) -> Contenders:
    return on_tensors(case, *map(torch.tensor, case.arrays()))


def on_tensors(case: Case, x: Any, *rest: Any) -> Contenders:
    ones = torch.ones_like(x)
    softmax = partial(torch.softmax, dim=case.axis), None
    value, slope = SPELLINGS.get(case.function, softmax)

    def call(x: Any, *rest: Any) -> Any:
        y = value(x, *rest)
        if case.call == "value" or slope is None:
            return y
        return y, slope(torch.ones_like(x) if torch.compiler.is_compiling() else ones, x, y, *rest)

    torch.compiler.reset()  # or it stops compiling `call` after a few cases
    compiled = torch.compile(call, dynamic=False, fullgraph=True)
    return {"PyTorch": partial(call, x, *rest), "torch.compile": partial(compiled, x, *rest)}
