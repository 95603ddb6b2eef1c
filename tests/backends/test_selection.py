import asyncio
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastact as fa
from fastact.backends.cython import compiler, generate, primitives

X = np.ones(3)
CALLS = """
import sys, fastact as fa
from fastact.cli import main
assert fa.sigmoid(0.0) == 0.5 and fa.softmax([1.0]) == 1 and fa.backend_for(0.0) == "cython"
main(["info"])
"""


def run(code, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "FASTACT_BACKEND"} | variables
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("code", "variables", "reason"),
    [
        ("import sys; sys.modules['numba'] = None" + CALLS, {}, "Numba is not installed"),
        (CALLS, {"NUMBA_DISABLE_JIT": "1"}, "NUMBA_DISABLE_JIT is set"),
        (
            CALLS + "assert 'numba' not in sys.modules",
            {"FASTACT_BACKEND": "cython"},
            "FASTACT_BACKEND",
        ),
    ],
    ids=["missing", "disabled", "requested"],
)
def test_cython_takes_over_quietly_and_info_says_why(code, variables, reason):
    done = run(code, **variables)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"cython, because {reason}" in done.stdout


def test_a_broken_numba_is_reported_once_with_its_reason(tmp_path):
    (tmp_path / "numba.py").write_text("raise OSError('no libLLVM')")
    done = run(CALLS, PYTHONPATH=str(tmp_path), PYTHONWARNINGS="always")
    assert done.returncode == 0
    assert done.stderr.count("OSError: no libLLVM") == 1
    assert "no libLLVM" in done.stdout


def test_a_back_end_that_cannot_be_had_is_refused():
    with pytest.raises(ValueError, match="'cuda', but must be"), fa.use_backend("cuda"):
        pass
    assert "FASTACT_BACKEND is 'c'" in run(CALLS, FASTACT_BACKEND="c").stderr
    done = run(CALLS, FASTACT_BACKEND="numba", NUMBA_DISABLE_JIT="1")
    assert "'numba', but NUMBA_DISABLE_JIT is set" in done.stderr
    done = run("import fastact; fastact.tanh.ufunc", NUMBA_DISABLE_JIT="1")
    assert "ImportError: a ufunc needs Numba" in done.stderr


def test_use_backend_is_local_to_its_thread_or_task():
    async def under(name):
        with fa.use_backend(name):
            await asyncio.sleep(0)
            return fa.backend_for(X)

    async def both():
        return await asyncio.gather(under("cython"), under("numba"))

    default = fa.backend_for(X)
    assert asyncio.run(both()) == ["cython", "numba"]
    with fa.use_backend("cython" if default == "numba" else "numba"), ThreadPoolExecutor() as pool:
        assert pool.submit(fa.backend_for, X).result() == default


def test_each_back_end_has_its_own_kernels(monkeypatch):
    f, used = fa.activation(lambda x: 123 * x), []
    monkeypatch.setattr(compiler, "chain", lambda *args: used.append(1) or primitives.chain(*args))
    for name, chains in (("numba", 0), ("cython", 1)):
        with fa.use_backend(name):
            assert (f(1.0), len(used)) == (123, chains)


def test_every_loop_of_the_catalogue_was_built():
    assert set(re.findall(r'"(\w+)": <size_t>', generate.module_text())) == compiler._built().keys()


def test_the_best_instruction_set_is_picked(monkeypatch):
    monkeypatch.delenv("FASTACT_INSTRUCTION_SET", raising=False)
    for features, best in [
        ("AVX512_SKX AVX2 FMA3", "avx512"),
        ("AVX2 FMA3", "avx2"),
        ("AVX2", "baseline"),
    ]:
        monkeypatch.setattr(compiler, "__cpu_features__", dict.fromkeys(features.split(), True))
        assert compiler.instruction_set.__wrapped__() == best
