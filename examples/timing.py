"""What the examples share."""

import timeit

import numpy as np
from threadpoolctl import threadpool_limits


def compare(plain, fused, number=1):
    """Print the time of each on one thread. They take turns, and each one's best counts."""
    with threadpool_limits(1):
        turns = [[timeit.timeit(f, number=number) for f in (plain, fused)] for _ in range(7)]
    plain_time, fused_time = np.min(turns, axis=0) * 1e3 / number
    print(f"plain NumPy:  {plain_time:7.2f} ms")
    print(f"with fastact: {fused_time:7.2f} ms, {plain_time / fused_time:.2f}x as fast")
