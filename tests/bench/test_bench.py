import re
import subprocess
import sys

import numpy as np
import pytest

from fastact.bench.cases import Case
from fastact.bench.error import last_result, worst_ulps
from fastact.bench.matrix import tables
from fastact.bench.timing import best_peer, everyone
from fastact.cli import main
from tests.thorough import usually

CASES = {
    cases[0]._replace(shape=(9, 40))
    for title in (
        "value",
        "value_and_grad",
        "backward",
        "rows",
        "rows_backward",
        "fusions",
        "cliffs",
    )
    for cases in tables()[title].rows.values()
    if cases[0].data == "normal"
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")  # the peers' own
@pytest.mark.parametrize(
    "case",
    usually(sorted(CASES), lambda c: c.call != "backward"),
    ids=lambda c: f"{c.function}-{c.call}-{c.layout}",
)
def test_every_installed_peer_computes_what_fastact_does(case):
    calls = everyone(case)
    expected = last_result(calls.pop("fastact")())
    calls.pop("torch.compile", None)  # the same code as eager, and seconds to compile
    for name, call in calls.items():
        np.testing.assert_allclose(
            last_result(call()), expected, rtol=1e-4, atol=1e-5, err_msg=name, strict=True
        )


def test_the_best_peer_is_the_fastest_other_library():
    assert best_peer({"fastact": 1.0, "a": 3.0, "b": 2.0}) == ("b", 2)
    assert best_peer({"fastact": 1.0}) is None


def test_error_is_in_ulps():
    case = Case("linear", "value", (50,))
    assert worst_ulps(case, np.nextafter(case.arrays()["x"], np.float32(np.inf))) == 1


def test_the_command_needs_no_peer_but_numpy():
    code = """
import runpy, sys
sys.modules.update(dict.fromkeys(["scipy", "torch", "jax", "onnx"]))
runpy.run_module("fastact", run_name="__main__")
"""
    command = [sys.executable, "-c", code, "bench", "tanh", "gelu", "softmax"]
    output = subprocess.check_output(command, text=True)
    assert len(re.findall(r"\| tanh .*\| NumPy ", output)) == 2
    assert len(re.findall(r"\| gelu .*\| none ", output)) == 2
    assert re.search(r"\| softmax, axis 0 .*\| NumPy ", output)


def test_an_unknown_function_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["bench", "gleu"])
    assert "no function named 'gleu'" in capsys.readouterr().err


def test_the_copy_moves_as_many_bytes_as_the_call():
    for call, arrays in {"value": 2, "value_and_grad": 3, "backward": 3}.items():
        assert sum(a.nbytes for a in Case("relu", call, (50,)).copy().args) == arrays * 50 * 4
