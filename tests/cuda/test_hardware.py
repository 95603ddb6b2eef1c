"""What only a GPU can show."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastact as fa

pytestmark = [pytest.mark.cuda, pytest.mark.gpu]

X = np.linspace(-9, 9, 1 << 20, dtype=np.float32).reshape(4, -1)


@pytest.fixture
def cupy():
    import cupy

    return cupy


@pytest.fixture
def torch():
    import torch

    return torch


def test_cupy_work_waits_its_turn_on_a_side_stream(cupy):
    x, busy = cupy.array(X), cupy.ones((4096, 4096), np.float32)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for products in (1, 20):  # the first round compiles
            stream.synchronize()
            for _ in range(products):
                busy @ busy
            x *= 2
            y = fa.gelu(x)
        assert not stream.done, "the call waited for the device"
        assert_array_equal(y.get(), fa.gelu(4 * X))


def test_a_numba_array_keeps_its_stream():
    from fastact.backends.cuda.toolkit import cuda

    stream = cuda.stream()
    y = fa.gelu(cuda.to_device(X, stream=stream))
    assert y.__cuda_array_interface__["stream"] == int(stream)
    stream.synchronize()
    assert_array_equal(y.copy_to_host(), fa.gelu(X))


def test_a_cupy_graph_captures_a_warmed_up_call(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, y = cupy.zeros(X.shape, X.dtype), cupy.empty(X.shape, X.dtype)
        fa.softmax(fa.gelu(x, out=y), out=y)
        stream.begin_capture()
        fa.softmax(fa.gelu(x, out=y), out=y)  # with scratch memory
        graph = stream.end_capture()
        x.set(X)
        graph.launch(stream)
        np.testing.assert_allclose(y.get(), fa.softmax(fa.gelu(X)), rtol=2e-6)


def test_a_pytorch_graph_captures_calls_that_allocate(torch):
    x, graph = torch.zeros(X.shape, device="cuda"), torch.cuda.CUDAGraph()
    fa.softmax(fa.gelu(x))
    with torch.cuda.graph(graph):
        y = fa.softmax(fa.gelu(x))
    x.copy_(torch.from_numpy(X))
    graph.replay()
    np.testing.assert_allclose(y.cpu().numpy(), fa.softmax(fa.gelu(X)), rtol=2e-6)


def test_autograd_notices_that_a_saved_tensor_was_overwritten(torch):
    y = torch.ones(8, device="cuda", requires_grad=True).exp()
    with torch.no_grad():
        fa.relu(y, out=y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_more_elements_than_32_bits_can_count(cupy):
    x = cupy.zeros(2**31 + 100, np.float32)
    fa.sigmoid(x, out=x)
    assert x.min() == x.max() == 0.5
    fa.softmax(x, out=x)
    assert float(x.min()) == float(x.max()) == pytest.approx(1 / x.size, rel=1e-6, abs=0)
