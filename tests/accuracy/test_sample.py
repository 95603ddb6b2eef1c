import numpy as np
import pytest

import fastact as fa
from tests.accuracy import search
from tests.references import VARIANTS, Setting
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


def test_the_search_notices_an_error(monkeypatch):
    monkeypatch.setattr(Setting, "function", fa.activation(lambda x: (np.exp(x) - 1) + 1))
    setting = Setting("exp", {})
    assert search.against_float64(setting, range(0, 1 << 32, 99_991))[0].ulps > 100
    assert search.against_mpmath(setting, np.float64, 300)[0].ulps > 100
