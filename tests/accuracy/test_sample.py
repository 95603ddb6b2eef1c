import numpy as np
import pytest

import fastact as fa
from tests.accuracy import search
from tests.accuracy.worst_case import spread_inputs, worst_case
from tests.references import VARIANTS, Setting, ulps
from tests.thorough import HEAVY, usually


def assert_within_bounds(worst, setting):
    assert all(w.ulps <= b for w, b in zip(worst, search.BOUNDS, strict=True)), (
        worst,
        str(setting),
    )


@pytest.mark.parametrize("setting", VARIANTS, ids=str)
def test_a_sample_of_every_float32(setting):
    assert_within_bounds(search.against_float64(setting, range(5, 1 << 32, 1021)), setting)


@pytest.mark.parametrize("setting", usually(VARIANTS, lambda s: s.name in HEAVY), ids=str)
def test_float64_around_its_edges_and_random_parameters(setting):
    assert_within_bounds(search.against_mpmath(setting, np.float64, 0), setting)
    for other in search.random_settings(setting.name, 2):
        for dtype in (np.float32, np.float64):
            assert_within_bounds(search.against_mpmath(other, dtype, 300), other)


@pytest.mark.parametrize("setting", VARIANTS, ids=str)
def test_no_roundings_can_add_up_to_more_than_the_bounds_in_float64(setting):
    assert_within_bounds(worst_case(setting, spread_inputs(100)), setting)


def test_the_worst_case_of_a_simple_formula():
    """In x / (1 + x), the sum can lose half an ULP of 1, and then the quotient half of its own."""
    x = np.array([0.0019])
    value, _ = worst_case(Setting("softsign", {}), x)
    assert value.ulps == pytest.approx(0.5 + x[0] / (1 + x[0]) ** 2 * 2**9, abs=1e-3)


def test_an_input_whose_roundings_nearly_all_agree():
    x, setting = np.array([-3.743795881897091]), Setting("gelu", {"approximate": "tanh"})
    assert ulps(fa.gelu.grad(x, "tanh"), setting.exact(x)[1]) <= search.BOUNDS[1]


def test_the_search_notices_an_error(monkeypatch):
    monkeypatch.setattr(Setting, "function", fa.activation(lambda x: (np.exp(x) - 1) + 1))
    setting = Setting("exp", {})
    assert search.against_float64(setting, range(0, 1 << 32, 99_991))[0].ulps > 100
    assert search.against_mpmath(setting, np.float64, 300)[0].ulps > 100
