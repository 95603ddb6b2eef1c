"""Jitted JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
from jax import nn
from jax import numpy as jnp

from fastact.bench.cases import ROW_FUNCTIONS, Case, users_mish
from fastact.bench.peers import Contenders
from fastact.bench.peers.with_numpy import row_gradient

jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_enable_x64", True)

SPELLINGS: dict[str, Callable[..., Any]] = {
    "linear": jnp.copy,
    "step": lambda x: (x >= 0).astype(x.dtype),
    "prelu": nn.leaky_relu,
    "gelu": partial(nn.gelu, approximate=False),
    "gelu_tanh": partial(nn.gelu, approximate=True),
    "gelu_sigmoid": lambda x: x * nn.sigmoid(1.702 * x),
    "users_mish": partial(users_mish, jnp),
    "exp": jnp.exp,
    "relu_squared": lambda x: jnp.square(nn.relu(x)),
    "hardtanh": nn.hard_tanh,
    "hardsigmoid": nn.hard_sigmoid,
    "hardswish": nn.hard_swish,
    "hardshrink": lambda x: jnp.where(abs(x) > 0.5, x, 0),
    "softshrink": lambda x: x - jnp.clip(x, -0.5, 0.5),
    "softsign": nn.soft_sign,
    "tanhshrink": lambda x: x - jnp.tanh(x),
    "sigmoid_cross_entropy": lambda x, target: nn.softplus(x) - target * x,
}


def _swiglu_backward(x: Any, up: Any, dy: Any) -> Any:
    return jax.vjp(lambda x, up: nn.silu(x) * up, x, up)[1](dy)


def _prelu_backward(x: Any, alpha: Any, dy: Any) -> Any:
    return jax.vjp(nn.leaky_relu, x, alpha)[1](dy)


def _softmax_loss(x: Any, target: Any) -> Any:
    logs = nn.log_softmax(x)
    gradient = jnp.exp(logs) - nn.one_hot(target, x.shape[-1], dtype=x.dtype)
    return -jnp.take_along_axis(logs, target[:, None], -1)[:, 0], gradient


FUSIONS: dict[str, Callable[..., Any]] = {
    "swiglu": _swiglu_backward,
    "softmax_cross_entropy": _softmax_loss,
}


def _spelling(case: Case) -> Callable[..., Any]:
    if (case.function, case.call) == ("prelu", "backward"):
        return _prelu_backward
    value = SPELLINGS.get(case.function) or getattr(nn, case.function)
    if case.function in ROW_FUNCTIONS:
        value = partial(value, axis=case.axis)

    def call(x: Any, bias: Any = None, dy: Any = None, **rest: Any) -> Any:
        x, tangent = x if bias is None else x + bias, jnp.ones_like(x) if dy is None else dy
        if case.call == "value":
            return (value(x, *rest.values()),)
        if case.function in ROW_FUNCTIONS:
            return (row_gradient(case, jnp, value, x, dy),)
        results = jax.jvp(lambda x: value(x, *rest.values()), (x,), (tangent,))
        return results if dy is None else results[1:]

    return call


def contenders(case: Case) -> Contenders:
    call, arrays = jax.jit(FUSIONS.get(case.function) or _spelling(case)), case.arrays()
    # Its own arrays have no strides, so it gets any others as they are.
    arrays |= {name: jnp.array(a) for name, a in arrays.items() if a.flags.c_contiguous}
    return {"JAX": lambda: [result.block_until_ready() for result in call(**arrays)]}
