"""What holds for PyTorch's tensors on any device."""

import sys
from typing import Any


def check_tensor(name: str, tensor: Any) -> None:
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(
            f"{name} requires grad, but autograd cannot follow fastact: "
            f"pass {name}.detach(), or call it under torch.no_grad()"
        )
    if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_neg():
        raise TypeError(f"{name} is sparse, nested or lazily negated, but must be a plain tensor")


def mark_written(tensor: Any) -> None:
    """Lets autograd notice if it had saved the old contents."""
    if not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)
