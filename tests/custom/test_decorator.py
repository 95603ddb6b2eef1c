import inspect
import math
import pickle
import sys
from functools import reduce

import cloudpickle
import numpy as np
import pytest

import fastact as fa
from tests.processes import run


@fa.activation
def starrelu(x, scale=2.0, *, shift=-1):
    """A squared relu."""
    return scale * np.maximum(x, 0) ** 2 + shift


def undecorated(x):
    return x * x


def test_it_is_a_full_activation():
    x = np.float16([-1, 2])
    assert isinstance(starrelu, fa.Activation)
    assert str(inspect.signature(starrelu)) == "(x, scale=2.0, *, shift=-1, bias=None, out=None)"
    assert (starrelu.__doc__, repr(starrelu)) == ("A squared relu.", f"{__name__}.starrelu")
    assert starrelu.backward(3, x=x, bias=1, scale=1).tolist() == [0, 18]
    assert fa.gated(starrelu).backward(1, x, 10)[0].tolist() == [0, 80]
    assert starrelu(x, shift=0, out=x).tolist() == [0, 8]
    with pytest.raises(ValueError, match="x="):
        starrelu.backward(1, y=x)


def test_it_works_as_a_ufunc_and_inside_njit():
    numba = pytest.importorskip("numba")
    assert starrelu.grad_ufunc([-1.0, 2.0]).tolist() == [0, 8]
    assert numba.njit(lambda v: starrelu.value_and_grad(v, shift=0, order=2))(2.0) == (8, 8, 4)
    apply = numba.njit(lambda f, v: f(v))
    assert [apply(fa.activation(lambda x, n=n: n * x), 1.0) for n in (1, 2)] == [1, 2]


def test_it_keeps_the_code_and_the_constants_that_it_was_defined_with():
    made = []
    for factor in (2, 3):

        @fa.activation
        def silu(x):
            return factor * x  # noqa: B023

        made.append(silu)
    assert [f(1.0) for f in made] == [2, 3]
    assert fa.gated(silu) is not fa.swiglu
    assert repr(fa.gated(silu)) != repr(fa.swiglu)


def test_it_pickles_as_a_function_does():
    assert pickle.loads(pickle.dumps(starrelu)) is starrelu
    assert b"A squared" not in cloudpickle.dumps(starrelu)
    factor = 5
    local = fa.activation(lambda x: factor * fa.relu(x))
    factor = 6
    with pytest.raises((pickle.PicklingError, AttributeError)):
        pickle.dumps(local)
    stored = [
        pickle.dumps(starrelu),
        pickle.dumps(fa.activation(undecorated)),
        cloudpickle.dumps(local),
    ]
    run(f"""
import pickle
assert [pickle.loads(data)(3.0) for data in {stored}] == [17, 9, 15]
assert pickle.loads({stored[2]}) is pickle.loads({stored[2]})
""", FASTACT_BACKEND="cython")  # fmt: skip


def test_one_defined_in_a_script_reaches_other_processes(tmp_path):
    (script := tmp_path / "script.py").write_text("""
import multiprocessing, joblib, fastact as fa
@fa.activation
def f(x):
    return 2 * x
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(f.grad, [1.0]) == [2]
    with joblib.Parallel(2) as by_value:
        assert by_value([joblib.delayed(f)(1.0)]) == [2]
        @fa.activation
        def f(x):
            return 3 * x
        assert by_value([joblib.delayed(f)(1.0)] * 4) == [3] * 4
""")
    run(
        f"import subprocess, sys; subprocess.run([sys.executable, {str(script)!r}], check=True)",
        FASTACT_BACKEND="cython",
    )


def test_it_needs_no_numba():
    run("""
import sys; sys.modules["numba"] = None
import numpy as np, fastact as fa
assert fa.activation(lambda x: np.exp(2 * x)).value_and_grad(0.0, order=3) == (1, 2, 4, 8)
""", FASTACT_BACKEND=None)  # fmt: skip


@pytest.mark.parametrize(
    ("message", "function"),
    [
        ("sin: write it with arithmetic", lambda x: np.sin(x)),
        ("np.sum", lambda x: x / np.sum(x)),
        ("add.reduce", lambda x: np.add.reduce(x)),
        ("floor_divide", lambda x: x // 2),
        (r"\.mean", lambda x: x.mean()),
        ("if.*write np.where", lambda x: x if x > 0 else 0),
        ("if.*write np.where", lambda x, a=1: x * max(a, 0)),
        ("math module: write NumPy's", lambda x: math.exp(x)),
        ("asarray", lambda x: np.asarray(x)),
        ("indexing", lambda x: x[x > 0]),
        ("type ndarray", lambda x: x * np.ones(3)),
        ("type complex", lambda x: 1j * x),
        ("type NoneType", lambda x: None),
        ("where=", lambda x: np.exp(x, where=x > 0)),
        ("depends on x", lambda x: fa.elu(x, x)),
        ("a derivative of an activation", lambda x: fa.tanh.grad(x)),
        ("parameter alpha: .*alpha=1.0", lambda x, alpha: x),
        ("bias as a parameter", lambda x, bias=0: x),
        ("gated unit.*write", lambda x: fa.swiglu(x, x)),
        ("no input", lambda: 1),
    ],
)
def test_what_cannot_be_traced_is_refused_at_definition(message, function):
    with pytest.raises(TypeError, match=message):
        fa.activation(function)


def test_a_formula_may_be_longer_than_the_recursion_limit():
    def stairs(x):
        return reduce(lambda y, step: y + (x > step), range(sys.getrecursionlimit()), x)

    x = np.array([-1, 10.5, 1e6])
    with fa.use_backend("cython"):  # which has nothing to compile
        value, slope = fa.activation(stairs).value_and_grad(x)
    assert (value.tolist(), slope.tolist()) == (stairs(x).tolist(), [1, 1, 1])
