"""One launch of each shape of kernel, for compute-sanitizer: `python -m tests.cuda.sanitize`."""

import numpy as np

import fastact as fa
from tests.cuda.test_results import ROWS

if __name__ == "__main__":
    import cupy

    cupy.cuda.set_allocator(None)  # in a pool, an overrun would land in memory that is allocated
    for dtype in (np.float16, np.float32, np.float64):
        for shape, axis in ROWS:
            x = cupy.array(np.ones(shape, dtype))
            fa.gelu.value_and_grad(x, bias=x[..., :1])
            fa.prelu.backward(x, x=x, alpha=x[:1])
            fa.softmax.backward(x, y=fa.softmax(x, axis, where=x > 0), axis=axis)
    cupy.cuda.Device().synchronize()
