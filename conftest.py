import gc

import numpy as np
import pytest

import fastact as fa

gc.set_threshold(100_000, 20, 100)  # each compile would otherwise scan every library's objects


@pytest.fixture(autouse=True)
def _names_in_docstring_examples(doctest_namespace):
    doctest_namespace.update(np=np, fa=fa)


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
