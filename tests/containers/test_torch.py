import numpy as np
import pytest

import fastact as fa

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("name", ["bfloat16", "float16", "float32"])
def test_tensors_keep_their_type_and_are_written_in_place(name):
    x = torch.tensor([[-1, 2], [3, -4]], dtype=getattr(torch, name))
    y = fa.relu(x.T, bias=np.ones(2))
    assert (y.dtype, y.tolist(), y.stride()) == (x.dtype, [[0, 4], [3, 0]], (1, 2))
    assert fa.logsumexp(x[0, 1:]).tolist() == 2
    fa.relu(x[:, 0], out=x[:, 0])
    assert x.tolist() == [[0, 2], [3, -4]]


def test_autograd_is_never_silently_bypassed():
    y = torch.ones(3, requires_grad=True).exp()
    with pytest.raises(ValueError, match=r"x\.detach\(\)"):
        fa.relu(y)
    with torch.no_grad():
        fa.relu(y, out=y)
        assert fa.relu(torch.ones(1, dtype=torch.bfloat16, requires_grad=True)) == 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_other_tensors_are_refused():
    for x in (torch.eye(2).to_sparse(), torch.ones(2, device="meta"), torch.ones(2) * 1j):
        with pytest.raises(TypeError, match=r"^x "):
            fa.relu(x)
    jagged = torch.nested.nested_tensor([torch.ones(2), torch.ones(3)], layout=torch.jagged)
    with pytest.raises(TypeError, match=r"^logits is sparse, nested"):
        fa.softmax_cross_entropy(jagged, [0, 1])
