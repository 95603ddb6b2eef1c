import sys
from contextlib import contextmanager, nullcontext

import pytest

pytest.importorskip("numba_cuda", reason='needs pip install ".[cuda13]"')

from fastact.backends.cuda import call, compiler, driver, executor, libraries
from fastact.dispatch import devices
from tests.cuda import stand_ins
from tests.cuda.devices import LIBRARIES, Emulated, Real


def forget():
    """Drop all that fastact remembers of one driver, before it meets another."""
    others = libraries.library_for, call.context_of, devices.device_executor
    for cached in (*vars(driver).values(), *others):
        getattr(cached, "cache_clear", lambda: None)()
    executor._COPIER._kernels.clear()
    executor._COPIER._recipe.cache_clear()


@contextmanager
def emulation():
    """Makes emulated devices, by library and index."""
    stand_in = stand_ins.Driver()
    modules = {"cupy": stand_ins.cupy(stand_in), "torch": stand_ins.torch(stand_in)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "api", stand_in)
        patch.setattr(compiler, "compile_kernel", stand_in.compile_kernel)
        patch.setattr(libraries, "cuda", stand_ins.numba_cuda(stand_in))
        for name, module in modules.items():
            patch.setitem(sys.modules, name, module)
        forget()
        yield lambda library="cupy", index=0: Emulated(library, stand_in, modules, index)
    forget()
    assert not stand_in.contexts


@pytest.fixture
def emulated():
    with emulation() as make:
        yield make


@pytest.fixture(scope="module", params=["emulated", pytest.param("real", marks=pytest.mark.gpu)])
def make_device(request):
    with emulation() if request.param == "emulated" else nullcontext(Real) as make:
        yield make


@pytest.fixture
def device(make_device):
    """With CuPy's arrays."""
    return make_device("cupy")


@pytest.fixture(params=LIBRARIES)
def any_library(make_device, request):
    return make_device(request.param)
