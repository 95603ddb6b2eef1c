import numpy as np
import pytest

import fastact as fa


@pytest.fixture(autouse=True)
def _names_in_docstring_examples(doctest_namespace):
    doctest_namespace.update(np=np, fa=fa)


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
