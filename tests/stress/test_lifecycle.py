"""Threads, forks, signals and the end of the process, each in a fresh interpreter."""

import os

import pytest

from tests.processes import run

START = """
import os, signal, sys, threading, time, warnings
import numpy as np, fastact as fa
from fastact.backends.cpu import threads
warnings.simplefilter("error", RuntimeWarning)
threads.usable_cpus = lambda: 3
x = np.linspace(-9, 9, 1 << 20)
def works(f=fa.tanh):
    return np.allclose(f(x), getattr(np, f.__name__)(x), rtol=1e-14, atol=0)
def in_a_child(check):
    if not (child := os.fork()):
        signal.alarm(120)
        os._exit(not check())
    return os.waitpid(child, 0)[1] == 0
"""
with_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def test_sixteen_threads_make_their_first_calls_at_once():
    run(f"""{START}
from concurrent.futures import ThreadPoolExecutor
gate = threading.Barrier(16)
def first_call(i):
    gate.wait()
    return works([fa.tanh, fa.exp][i % 2]) and fa.elu(-np.inf, i) == -i
with ThreadPoolExecutor(16) as pool:
    assert all(pool.map(first_call, range(16)))
""")


@with_fork
def test_fork_during_a_compile_and_during_threaded_calls():
    run(f"""{START}
def keep_busy():
    for f in (fa.gelu, fa.silu, fa.mish):
        for _ in range(30):
            f.value_and_grad(x)
(busy := threading.Thread(target=keep_busy)).start()
for pause in (0, 0.05, 0.1, 0.2):
    time.sleep(pause)
    assert in_a_child(works)
busy.join()
assert works() and in_a_child(lambda: works(fa.exp) and works()) and works()
""")


@with_fork
def test_fork_while_the_users_compile_logs():
    run(f"""{START}
import logging
from numba.core.compiler_lock import global_compiler_lock
def compile_and_log():
    with global_compiler_lock:
        started.set(), time.sleep(0.2), logging.getLogger("numba")
started = threading.Event()
threading.Thread(target=compile_and_log).start()
started.wait()
assert in_a_child(lambda: True)
""")


@with_fork
@pytest.mark.parametrize("use", ["fa.activation(lambda x: x)", "fa.relu(masked)"])
def test_fork_while_a_first_use_imports(use):
    code = f"""{START}
import importlib.machinery
masked, started = np.ma.array([1.0]), threading.Event()
def slowly(self, module, load=importlib.machinery.SourceFileLoader.exec_module):
    if not started.is_set():
        started.set(), time.sleep(0.2)
    load(self, module)
importlib.machinery.SourceFileLoader.exec_module = slowly
threading.Thread(target=lambda: {use}).start()
started.wait()
assert in_a_child(lambda: {use} is not None)
"""
    run(code, FASTACT_BACKEND="cython")


def test_an_activation_that_a_finalizer_revives_keeps_its_kernels():
    run(f"""{START}
import gc
class Layer:
    def __del__(self):
        pool.append(self)
pool, layer = [], Layer()
layer.f, layer.cycle = fa.activation(lambda x: 2 * x), layer
assert layer.f(1.0) == 2
del layer
gc.collect()
assert fa.relu(1.0) == 1 and pool[0].f(3.0) == 6
""")


def test_spawn():
    run(f"""{START}
import multiprocessing
with multiprocessing.get_context("spawn").Pool(1) as pool:
    assert (pool.apply(fa.tanh.grad, (x,)) == fa.tanh.grad(x)).all()
""")


@pytest.mark.parametrize("before", ["", "works()"])
def test_calls_from_atexit(before):
    run(f"""{START}
import atexit
atexit.register(lambda: os._exit(not (works() and works(fa.exp))))
{before}
sys.exit(1)
""")


@pytest.mark.parametrize("calls", [100, 3000, 100_000, 500_000])
def test_the_next_call_works_after_ctrl_c_during_the_first(calls):
    run(f"""{START}
import itertools
counter = itertools.count()
def interrupt(*_):
    if next(counter) == {calls}:
        signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    sys.setprofile(interrupt)
    while True:
        fa.tanh(np.ones(1))
except KeyboardInterrupt:
    sys.setprofile(None)
assert works() and works(fa.exp) and signal.getsignal(signal.SIGINT) is signal.default_int_handler
""")


def test_a_read_only_install_with_no_home():
    run(
        f"""
import os, sys
def forbid(event, arguments):
    if event == "os.mkdir" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        os._exit(1)
sys.addaudithook(forbid)
{START}
assert works() and fa.activation(lambda x: 2 * x)(1.0) == 2
""",
        HOME="/nonexistent",
        PYTHONDONTWRITEBYTECODE="1",
    )
