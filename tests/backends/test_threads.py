import os
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import fastact as fa
from fastact.backends.cpu import threads
from tests.awkward import SOME_CALLS
from tests.processes import run
from tests.rounding import assert_rounded

on_linux = pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="counts threads")


@pytest.fixture
def many_cpus(monkeypatch):
    monkeypatch.setattr(threads, "usable_cpus", lambda: 7)
    monkeypatch.setattr(threads, "_chosen", None)


def on_threads(count, action):
    fa.set_num_threads(count)
    threads.team.end_rest()
    return action()


@pytest.mark.parametrize("call", SOME_CALLS, ids=str)
def test_results_do_not_depend_on_the_thread_count(call, many_cpus, rng):
    flat = rng.uniform(-1, 1, 1_000_000).astype(np.float32)
    for x in (
        flat,
        flat[::-1].reshape(-1, 10),
        flat.reshape(1000, -1)[:, 3:],
        flat.reshape(50, 40, -1).T,
    ):
        other = np.float64(x[-1])
        results = [on_threads(n, lambda x=x, other=other: call(x, other)) for n in (1, 2, 7)]
        assert len({np.array(result).tobytes() for result in results}) == 1


def test_sums_do_not_depend_on_the_thread_count(many_cpus, rng):
    x = rng.normal(size=(3000, 700)).astype(np.float32)
    for action in (
        lambda: fa.prelu.backward(x, x=x, alpha=x[0])[1],
        lambda: fa.prelu.backward(x, x=x)[1],
        lambda: fa.logsumexp(x, 0),
        lambda: fa.softmax_cross_entropy(x, np.arange(3000) % 700),
    ):
        assert len({on_threads(n, action).tobytes() for n in (1, 2, 7)}) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((2, 500_003), 1), ((1500, 1100), 0), ((100_003, 10), 0), ((90, 7, 1601), (0, 2))],
    ids=str,
)
def test_threads_share_long_rows(shape, axis, dtype, many_cpus, rng):
    x = rng.normal(0, 3, shape).astype(dtype)
    weights = np.exp(x.astype(np.longdouble))

    def in_place():
        strided = x.repeat(2, axis=-1)[..., ::2]  # which is staged, by whichever thread comes
        return fa.softmax(strided, axis, out=strided)

    for action, exact, bound in [
        (in_place, weights / weights.sum(axis, keepdims=True), 6),
        (lambda: fa.logsumexp(x, axis), np.log(weights.sum(axis)), 2),
    ]:
        results = [on_threads(n, action) for n in (1, 2, 7)]
        assert len({result.tobytes() for result in results}) == 1
        assert_rounded(results[0], exact.astype(float), bound)


def test_callers_on_many_threads_share_the_helpers(many_cpus):
    x = np.linspace(-9, 9, 1 << 20)
    expected, wrong = fa.gelu(x), []

    def check():
        wrong.extend((fa.gelu(x) != expected).any() for _ in range(10))

    callers = [threading.Thread(target=check) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for caller in callers:
            step(caller)
    assert wrong == [False] * 40


COUNT = """
import os, numpy as np, fastact as fa
def helpers():
    fa.gelu(np.ones(3))
    before = len(os.listdir("/proc/self/task"))
    fa.gelu(np.ones(1 << 22))
    return len(os.listdir("/proc/self/task")) - before
"""


@on_linux
@pytest.mark.parametrize(
    ("code", "variables"),
    [
        ("assert (helpers(), fa.get_num_threads()) == (0, 1)", {"OMP_NUM_THREADS": "1,4"}),
        ("assert helpers() == 0", {"OMP_NUM_THREADS": "2", "FASTACT_NUM_THREADS": "1"}),
        ("fa.set_num_threads(2); os.sched_setaffinity(0, [os.sched_getaffinity(0).pop()])\n"
         "assert helpers() == 0", {}),
        ("import threadpoolctl as t\nwith t.threadpool_limits(1): assert helpers() == 0\n"
         "assert (helpers() > 0) == (len(os.sched_getaffinity(0)) > 1)", {}),
        ("from joblib import Parallel, delayed\n"
         "assert set(Parallel(-1)([delayed(helpers)()])) == {0}", {}),
    ],
    ids=["OpenMP's variable", "its own", "affinity", "threadpoolctl", "joblib"],
)  # fmt: skip
def test_limits_hold(code, variables):
    unset = dict.fromkeys(["OMP_NUM_THREADS", "FASTACT_NUM_THREADS"])
    run(COUNT + code, FASTACT_BACKEND="cython", **unset | variables)


@on_linux
def test_idle_helpers_are_asleep():
    run(
        COUNT
        + """
import time
before = set(os.listdir("/proc/self/task"))
fa.backends.cpu.threads.usable_cpus = lambda: 3
fa.set_num_threads(3)
assert helpers() == 2
new = set(os.listdir("/proc/self/task")) - before
def states():
    return {open(f"/proc/self/task/{task}/stat").read().split()[2] for task in new}
assert any(time.sleep(0.05) or states() == {"S"} for _ in range(100))
""",
        FASTACT_BACKEND="cython",
    )


def test_the_count_is_checked_and_restored(many_cpus):
    fa.set_num_threads(5)
    with threadpool_limits(2):
        assert fa.get_num_threads() == 2
    for error, n in ((ValueError, 0), (TypeError, 2.0)):
        with pytest.raises(error, match="n is"):
            fa.set_num_threads(n)
    assert fa.get_num_threads() == 5
