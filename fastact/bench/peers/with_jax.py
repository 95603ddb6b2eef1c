"""Jitted JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
from jax import nn
from jax import numpy as jnp

from fastact.bench.cases import Case
from fastact.bench.peers import Contenders

jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_enable_x64", True)

SPELLINGS: dict[str, Callable[..., Any]] = {
    "linear": jnp.copy,
    "step": lambda x: (x >= 0).astype(x.dtype),
    "prelu": nn.leaky_relu,
    "gelu": partial(nn.gelu, approximate=False),
    "gelu_tanh": partial(nn.gelu, approximate=True),
    "gelu_sigmoid": lambda x: x * nn.sigmoid(1.702 * x),
}


def contenders(case: Case) -> Contenders:
    value = SPELLINGS.get(case.function) or getattr(nn, case.function)
    if case.function == "softmax":
        value = partial(value, axis=case.axis)

    def value_and_grad(x: Any, *rest: Any) -> Any:
        return jax.jvp(lambda x: value(x, *rest), (x,), (jnp.ones_like(x),))

    call = jax.jit(value if case.call == "value" else value_and_grad)
    arrays = [jnp.array(array) for array in case.arrays()]
    if case.call == "value":
        return {"JAX": lambda: call(*arrays).block_until_ready()}
    return {"JAX": lambda: [result.block_until_ready() for result in call(*arrays)]}
