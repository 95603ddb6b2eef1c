import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import fastact as fa


def test_nothing_is_computed_until_it_is_asked_for_but_bad_input_is_refused():
    x = da.ones((10**6, 10**6), chunks=(10**5, 10**6), dtype="f4").map_blocks(
        pytest.fail, meta=np.ones((0, 0), "f4")
    )
    assert {(y.shape, y.dtype.name) for y in fa.gelu.value_and_grad(x)} == {(x.shape, "float32")}
    assert fa.logsumexp(x).shape == (10**6,)
    for error, call in [
        (TypeError, lambda: fa.tanh(x + 1j)),
        (TypeError, lambda: fa.tanh(x, out=x)),
        (ValueError, lambda: fa.tanh(x, bias=[1, 2])),
        (np.exceptions.AxisError, lambda: fa.softmax(x, 2)),
    ]:
        with pytest.raises(error):
            call()


def test_masked_blocks_and_unknown_lengths():
    x = da.from_array(np.ma.array([1.0, 9.0, 1.0], mask=[0, 1, 0]), 2, asarray=False)
    assert fa.softmax(x).compute().tolist() == [0.5, None, 0.5]
    x = da.ones((4, 4), chunks=2)
    assert (fa.softmax(x[x[:, 0] > 0]).compute() == 0.25).all()
    x = da.arange(-3, 3, chunks=2)
    assert fa.relu(x[x % 2 == 0]).compute().tolist() == [0, 0, 2]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_on_worker_processes(rng):
    x, labels = rng.normal(size=(40, 50)), np.arange(40)
    calls = [
        lambda x: fa.softmax(x, 0, bias=np.arange(50)),
        lambda x: fa.gelu.value_and_grad(x, "tanh")[1],
        lambda x: fa.softmax_cross_entropy(x, labels),
        *(fa.activation(lambda x, n=n: n * np.exp(x)).grad for n in (1, 2)),
    ]
    options = {"processes": True, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(n_workers=2, host="127.0.0.1", **options) as cluster, Client(cluster):
        results = da.compute(*(call(da.from_array(x, 16)) for call in calls))
    for result, call in zip(results, calls, strict=True):
        assert_allclose(result, call(x), rtol=1e-14)
