"""Activation functions and their derivatives, fused into one pass over an array.

>>> y, dy_dx = fa.sigmoid.value_and_grad(np.array([-30.0, 0.0]))
>>> dy_dx
array([9.35762297e-14, 2.50000000e-01])
"""

from collections.abc import Mapping
from types import MappingProxyType

from fastact.backends.selection import use_backend
from fastact.catalogue import exponential, gaussian, piecewise, rows, sigmoidal
from fastact.dispatch.activation import Activation, LearnedActivation
from fastact.dispatch.arrays import backend_for
from fastact.dispatch.rows import RowFunction

__all__ = [
    "Activation",
    "activations",
    "backend_for",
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
    "use_backend",
]

linear = Activation(piecewise.linear)
step = Activation(piecewise.step)
relu = Activation(piecewise.relu)
leaky_relu = Activation(piecewise.leaky_relu)
prelu = LearnedActivation(piecewise.prelu)
sigmoid = Activation(sigmoidal.sigmoid)
tanh = Activation(sigmoidal.tanh)
elu = Activation(exponential.elu)
selu = Activation(exponential.selu)
softplus = Activation(exponential.softplus)
gelu = Activation(gaussian.gelu)
softmax = RowFunction(rows.softmax)

activations: Mapping[str, Activation] = MappingProxyType(
    {name: value for name, value in globals().items() if isinstance(value, Activation)}
)
"""The element-wise activations, by name."""
