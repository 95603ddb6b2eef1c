import runpy
from pathlib import Path

import pytest

from fastact.expr import coefficients
from fastact.expr.formats import FLOAT32
from fastact.expr.graph import Expr


def test_a_formula_cannot_branch_on_its_input():
    with pytest.raises(TypeError, match="where"):
        max(Expr("input", FLOAT32), 0)


def test_the_fitting_script_gives_the_committed_coefficients():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "fit_coefficients.py"))
    assert tool["module_text"]() == Path(coefficients.__file__).read_text()
