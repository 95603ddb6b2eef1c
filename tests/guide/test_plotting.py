import sys

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import fastact as fa
from fastact.cli import main

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_a_panel_for_each_function_with_its_derivative():
    tanh, softmax = fa.plot(fa.tanh, "softmax").axes
    (x, y), (_, slope) = (line.get_data() for line in tanh.lines)
    np.testing.assert_allclose([y, slope], [np.tanh(x), np.cosh(x) ** -2])
    assert (tanh.get_title(), *(line.get_linestyle() for line in tanh.lines)) == ("tanh", "-", "--")
    (x, p), (_, slope) = (line.get_data() for line in softmax.lines)
    np.testing.assert_allclose([p, slope], [np.exp(x) / (np.exp(x) + 2), p * (1 - p)])


def test_no_line_crosses_a_jump():
    for panel in fa.plot("step", "hardshrink", "relu6", "selu").axes:
        for line in panel.lines:
            assert np.nanmax(abs(np.diff(line.get_ydata()))) < 0.05


def test_functions_on_given_axes_differ_without_colour():
    figure, ax = pyplot.subplots()
    assert fa.plot(fa.relu, fa.activation(lambda x: x * x), ax=ax) is figure
    assert len({(line.get_marker(), line.get_linestyle()) for line in ax.lines}) == 4
    assert ax.get_legend().get_texts()[1].get_text() == "relu derivative"


def test_the_command(tmp_path, capsys):
    main(["plot", "relu", "gelu", "-o", str(tmp_path / "two.png")])
    assert pyplot.imread(tmp_path / "two.png").std() > 0
    with pytest.raises(SystemExit):
        main(["plot", "gleu", "-o", str(tmp_path / "none.png")])
    assert "'gleu'" in capsys.readouterr().err


def test_without_matplotlib_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[plot\]"'):
        fa.plot(fa.relu)
