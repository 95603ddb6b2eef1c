"""Calls too large for the caches write their last result another way."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import fastact as fa

BYTES = 13 << 20  # of each array
GUARD = 0xAB
CALLS = {
    "linear": lambda x, out: fa.linear(x, out=out),
    "bias": lambda x, out: fa.relu(x, bias=x[0], out=out),
    "rows": lambda x, out: fa.softmax.backward(x, y=x, out=out),
    "both": lambda x, out: fa.sigmoid.value_and_grad(x, out=(None, out))[1],
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, bfloat16])
@pytest.mark.parametrize("name", CALLS)
def test_any_start_and_gap_give_the_results_of_small_calls(name, dtype, rng):
    call, size, columns = CALLS[name], np.dtype(dtype).itemsize, 1003
    block = rng.normal(0, 3, (31, columns)).astype(dtype)
    copies = BYTES // block.nbytes
    x, expected = np.tile(block, (copies, 1)), np.tile(call(block, None), (copies, 1))
    memory = np.empty(2 * BYTES, np.uint8)
    for past_a_cache_line, stride in (
        (0, columns),
        (16, columns),
        (1, columns),
        (0, 1024),
        (8, 1024),
    ):
        memory[...] = GUARD
        start = -memory.ctypes.data % 64 + 64 + past_a_cache_line
        out = np.ndarray(x.shape, dtype, memory, start, (stride * size, size))
        assert call(x, out).tobytes() == expected.tobytes()
        out.view(np.uint8)[...] = GUARD
        assert (memory == GUARD).all()
