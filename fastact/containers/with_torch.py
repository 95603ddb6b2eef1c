"""PyTorch's tensors on the CPU, as NumPy arrays on the same memory."""

from typing import Any

import numpy as np
import torch

from fastact.backends.common.checks import BFLOAT16
from fastact.backends.common.tensors import check_tensor, mark_written
from fastact.containers.request import Request


def adapt(request: Request) -> list[Any]:
    inputs = {name: _array(name, tensor) for name, tensor in request.holding(torch.Tensor).items()}
    outs = [_array("out", out) if torch.is_tensor(out) else out for out in request.outs]
    results = request.run(inputs, outs)
    for out in filter(torch.is_tensor, request.outs):
        mark_written(out)
    return [
        _tensor(np.asarray(r)) if out is None else out for r, out in zip(results, outs, strict=True)
    ]


def _array(name: str, tensor: Any) -> Any:
    check_tensor(name, tensor)
    try:
        if tensor.dtype is torch.bfloat16:
            return tensor.view(torch.int16).numpy().view(BFLOAT16)
        return tensor.numpy()
    except (TypeError, RuntimeError) as error:
        raise TypeError(
            f"{name} is a tensor of {tensor.dtype} on {tensor.device}, but must hold real numbers "
            "in memory of its own, on the CPU or a CUDA device"
        ) from error


def _tensor(array: Any) -> Any:
    if array.dtype.kind == "V":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
