"""Activation functions and their derivatives, fused into one pass over an array.

>>> y, dy_dx = fa.sigmoid.value_and_grad(np.array([-30.0, 0.0]))
>>> dy_dx
array([9.35762297e-14, 2.50000000e-01])
"""

from collections.abc import Mapping
from types import MappingProxyType

from fastact.catalogue.exponential import elu, selu, softplus
from fastact.catalogue.gaussian import gelu
from fastact.catalogue.piecewise import leaky_relu, linear, prelu, relu, step
from fastact.catalogue.sigmoidal import sigmoid, tanh
from fastact.catalogue.softmax import softmax
from fastact.dispatch.activation import Activation

__all__ = [
    "Activation",
    "activations",
    "elu",
    "gelu",
    "leaky_relu",
    "linear",
    "prelu",
    "relu",
    "selu",
    "sigmoid",
    "softmax",
    "softplus",
    "step",
    "tanh",
]

activations: Mapping[str, Activation] = MappingProxyType(
    {name: value for name, value in sorted(globals().items()) if isinstance(value, Activation)}
)
"""The element-wise activations, by name."""
