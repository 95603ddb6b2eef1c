"""Activation functions and their derivatives, fused into one pass over an array.

>>> y, dy_dx = fa.sigmoid.value_and_grad(np.array([-30.0, 0.0]))
>>> dy_dx
array([9.35762297e-14, 2.50000000e-01])
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from fastact.backends.cpu.threads import get_num_threads, set_num_threads
from fastact.backends.selection import use_backend
from fastact.catalogue import entries as _entries
from fastact.catalogue import rows as _rows
from fastact.catalogue.definition import Elementwise as _Elementwise
from fastact.custom.decorator import _activation_from, activation  # noqa: F401
from fastact.dispatch.activation import Activation
from fastact.dispatch.activation import activation_of as _activation_of
from fastact.dispatch.arrays import backend_for
from fastact.dispatch.gated import gated
from fastact.dispatch.logsumexp import LogSumExp
from fastact.dispatch.losses import SigmoidCrossEntropy, SoftmaxCrossEntropy
from fastact.dispatch.rows import RowFunction
from fastact.guide.diagnosis import diagnose
from fastact.guide.plotting import plot

if TYPE_CHECKING:  # which cannot follow the loop below
    from fastact.catalogue.exponential import *  # noqa: F403
    from fastact.catalogue.gaussian import *  # noqa: F403
    from fastact.catalogue.hard import *  # noqa: F403
    from fastact.catalogue.piecewise import *  # noqa: F403
    from fastact.catalogue.self_gated import *  # noqa: F403
    from fastact.catalogue.sigmoidal import *  # noqa: F403
    from fastact.catalogue.smooth import *  # noqa: F403

activations: Mapping[str, Activation] = MappingProxyType(
    {name: _activation_of(entry) for name, entry in _entries(_Elementwise).items()}
)
"""The element-wise activations, by name."""
globals().update(activations)

glu = gated(activations["sigmoid"])
reglu = gated(activations["relu"])
geglu = gated(activations["gelu"])
swiglu = gated(activations["silu"])

softmax = RowFunction(_rows.softmax)
log_softmax = RowFunction(_rows.log_softmax)
logsumexp = LogSumExp()
softmax_cross_entropy = SoftmaxCrossEntropy()
sigmoid_cross_entropy = SigmoidCrossEntropy()

__all__ = [
    "Activation",
    "activation",
    "activations",
    "backend_for",
    "diagnose",
    "gated",
    "geglu",
    "get_num_threads",
    "glu",
    "log_softmax",
    "logsumexp",
    "plot",
    "reglu",
    "set_num_threads",
    "sigmoid_cross_entropy",
    "softmax",
    "softmax_cross_entropy",
    "swiglu",
    "use_backend",
]
__all__ += activations
