"""What only a fresh interpreter, or a second thread, can show."""

import sys
import threading

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_features__

import fastact as fa
from fastact.backends import selection
from tests.processes import run
from tests.references import SETTINGS

# Code for a CPU without FMA calls the C library, which otherwise uses the instruction here.
SOFTWARE_FMA = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-AVX2"}
NUMBA, CYTHON = {"FASTACT_BACKEND": "numba"}, {"FASTACT_BACKEND": "cython"}
TARGETS = {
    "cython": CYTHON,
    "numba-baseline": NUMBA | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
    "cython-baseline": CYTHON | {"FASTACT_INSTRUCTION_SET": "baseline"},
}
if __cpu_features__.get("AVX2"):  # on AMD's CPUs too, this gets the spellings for Intel's
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    TARGETS["numba-avx2"] = NUMBA | haswell
if __cpu_features__.get("AVX512F"):  # elsewhere AVX2 is the best, which every other test runs
    TARGETS["cython-avx2"] = CYTHON | {"FASTACT_INSTRUCTION_SET": "avx2"}

needs_avx2 = pytest.mark.skipif(not __cpu_features__.get("AVX2"), reason="needs AVX2")


def results():
    rng = np.random.default_rng(0)
    found = {}
    for dtype in (np.float32, np.float64):
        anything = np.frombuffer(rng.bytes(8000), dtype)
        x = np.concatenate([*(rng.normal(0, s, 1001) for s in (3, 60, 700)), [np.inf, -np.inf]])
        x = np.concatenate([x.astype(dtype), anything[np.isfinite(anything)]])
        for setting in SETTINGS:
            found[f"{setting} {dtype}"] = setting.function.value_and_grad(x, **setting.parameters)
        for f in (fa.exp, fa.sigmoid, fa.silu):  # whose tiny slopes are multiplied again
            found[f"{f.__name__}.backward {dtype}"] = f.backward(x[::-1], x=x)
        for f in (fa.exp, fa.sigmoid):
            found[f"{f.__name__} from y {dtype}"] = f.backward(x[:3000], y=f(-abs(x[:3000])))
        rows = x[:3000].reshape(20, 150)
        for axis in (0, 1):
            found[f"softmax {axis} {dtype}"] = fa.softmax(rows, axis, where=rows < 9)
    return found


@pytest.mark.parametrize("cpu", TARGETS)
def test_other_back_ends_and_instruction_sets_pass_and_give_the_same_results(cpu, tmp_path):
    path = tmp_path / "results.npz"
    # Equal bits vouch for the element-wise functions.
    chosen = "float32 and softmax.py and (200 or special) or conversions"
    arguments = ["-q", "-p", "no:cacheprovider", "tests/catalogue", "-k", chosen]
    code = f"""
import sys, pytest
from {__name__} import np, results
np.savez({str(path)!r}, **results())
sys.exit(pytest.main({arguments}) if {"-" in cpu} else 0)
"""
    run(code, **TARGETS[cpu], **SOFTWARE_FMA)
    with np.load(path) as theirs:
        for name, ours in results().items():
            if name.startswith("softmax"):
                np.testing.assert_array_max_ulp(theirs[name], ours, 4)
            else:
                assert theirs[name].tobytes() == np.array(ours).tobytes(), name


@needs_avx2
@pytest.mark.skipif(__cpu_features__.get("AVX512F"), reason="every other test runs them")
@pytest.mark.parametrize(
    "chosen",
    [
        "tests/backends/test_lookup.py tests/backends/test_tall_arrays.py",
        pytest.param(
            "tests/catalogue tests/custom tests/stress tests/backends/test_layouts.py "
            "tests/backends/test_large_calls.py tests/backends/test_threads.py",
            marks=pytest.mark.thorough,
        ),
    ],
    ids=["some", "most"],
)
def test_the_kernels_for_avx512_pass_on_narrower_registers(chosen):
    arguments = f"-q -p no:cacheprovider -p tests.backends.wide_vectors {chosen}".split()
    run(f"import sys, pytest; sys.exit(pytest.main({arguments}))", **NUMBA)


@needs_avx2
@pytest.mark.parametrize(("cpu", "own"), [("znver4", ",+sse4a"), ("cooperlake", "")])
def test_avx512_code_is_generated_for_every_kind_of_kernel(cpu, own):
    """LLVM aborts where it cannot. None of it runs."""
    features = "+avx,+avx2,+fma,+f16c,+avx512f,+avx512vl,+avx512bw,+avx512dq,+avx512bf16"
    code = """
import fastact as fa
from fastact.backends.numba.compiler import compile_kernel
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.program import trace
both, rows = fa.silu._forms(()).value_and_grad[0], fa.softmax._value.form
for form, across in ((both, False), (rows, False), (rows, True)):
    for format, half in ((FLOAT64, None), (FLOAT32, "float16"), (FLOAT32, "bfloat16")):
        halves = dict.fromkeys(range(3), half) if half else {}
        assert compile_kernel(trace(form, format, ["x"], not half), across, halves).address
"""
    run(code, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features + own)


def test_importing_fastact_does_not_import_numba():
    run("import sys, fastact; assert not {'numba', 'llvmlite'} & set(sys.modules)")


def test_a_new_number_compiles_nothing(monkeypatch):
    fa.relu(1.0), fa.softplus(1.0), fa.softmax([1.0])
    monkeypatch.delattr(selection, "compiler")
    assert fa.relu(9.0, 0.3, 7, 2) == 7
    assert fa.softplus(100.0, beta=17) == 100
    assert fa.softmax([1.0], scale=3) == 1


def test_a_large_call_releases_the_gil():
    x = np.ones(1 << 22)
    fa.tanh(x[:1])
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # now only a release of the GIL lets the other thread run
    try:
        other.start()
        go.set()
        for _ in range(500):
            fa.tanh(x, out=x)
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()
