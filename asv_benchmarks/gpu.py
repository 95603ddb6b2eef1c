"""The CUDA back end beside a device copy, PyTorch and CuPy. Skipped where CuPy is not installed."""

import math
from importlib.util import find_spec

from fastact.bench.cases import FUNCTIONS

from .common import tracked

if find_spec("cupy"):
    from fastact.bench import gpu

    TYPES = ("float32", "float64", "float16", "bfloat16")
    CALLS = gpu.CALLS
    RIVALS = ("copy", *gpu.PEERS)

    class Gpu:
        timeout = 1800

        def setup_cache(self):
            cases = {}
            for dtype in TYPES:
                cases |= {(name, dtype): case for name, case in gpu.softmax_cases(dtype).items()}
                for call in CALLS:
                    cases |= {
                        (f, call, dtype): gpu.elementwise_case(f, call, dtype) for f in FUNCTIONS
                    }
            return {key: gpu.race(case) for key, case in cases.items()} | gpu.host_seconds()

        @tracked("of its time", function=FUNCTIONS, call=CALLS, dtype=TYPES, rival=RIVALS)
        def track_elementwise(self, results, function, call, dtype, rival):
            return 1 / results[function, call, dtype].get(rival, math.nan)

        @tracked("of its time", rows=gpu.softmax_cases("float32"), dtype=TYPES, rival=RIVALS)
        def track_softmax(self, results, rows, dtype, rival):
            return 1 / results[rows, dtype].get(rival, math.nan)

        @tracked("seconds", library=("fastact", "cupy.tanh"))
        def track_host_time(self, results, library):
            return results[library]
