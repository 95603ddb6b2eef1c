import runpy
from pathlib import Path


def run(name):
    return runpy.run_path(str(Path(__file__).parents[1] / "examples" / name))["main"]()


def test_the_digits_network_learns():
    assert run("digits.py") >= 0.95


def test_minilm_matches_its_plain_version_and_pairs_the_sentences():
    difference, nearest = run("minilm.py")
    assert difference <= 1e-5
    assert nearest.tolist() == [1, 0, 3, 2, 5, 4, 7, 6]
