import runpy
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("agg")


def run(name, *arguments):
    folder = Path(__file__).parents[1] / "examples"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return runpy.run_path(str(folder / f"{name}.py"))["main"](*arguments)


def test_the_digits_network_learns():
    assert run("digits") >= 0.95


def test_minilm_matches_its_plain_version_and_pairs_the_sentences():
    difference, nearest = run("minilm")
    assert difference <= 1e-5
    assert nearest.tolist() == [1, 0, 3, 2, 5, 4, 7, 6]


@pytest.mark.parametrize(
    ("name", "bound"), [("logistic_regression", 0.1), ("pinn", 0.02), ("lstm", 1e-6)]
)
def test_it_matches_its_plain_version_and_finds_the_answer(name, bound):
    difference, error = run(name)
    assert difference <= 1e-9
    assert error <= bound


@pytest.fixture(scope="session")
def found(tmp_path_factory):
    return run("choosing", tmp_path_factory.mktemp("pictures"))


def test_linear_layers_collapse_into_one_matrix(found):
    assert found["collapse"]["linear"] < 1e-12 < 0.1 < found["collapse"]["tanh"]


def test_a_step_computes_and_and_or_but_has_no_gradient(found):
    assert found["step_logic"] == {"AND": ([0, 0, 0, 1], [0, 0]), "OR": ([0, 1, 1, 1], [0, 0])}


def test_a_relu_layer_makes_xor_separable(found):
    before, after = found["xor"]
    assert before < after == 4


def test_gradients_vanish_through_sigmoids_fade_through_tanh_and_last_through_relu(found):
    sizes = found["gradients"]
    assert sizes["sigmoid"] < 1e-17 < 0.05 < sizes["tanh"] < 0.3 < sizes["relu"] < 3


def test_relus_die_and_leaky_relus_recover(found):
    (_, dead, stuck), (most, off, loss) = found["dying"].values()
    assert min(dead, most) > 0.5
    assert off < most / 2
    assert loss < stuck / 2


def test_selu_holds_mean_0_and_variance_1(found):
    means, variances = found["self_normalising"]["selu"]
    assert abs(means).max() < 0.1
    assert abs(variances - 1).max() < 0.2
    assert found["self_normalising"]["elu"][1][-1] < 0.1
