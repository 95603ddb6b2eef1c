"""What the kernels compile to, for an A100 and an H100."""

import re
import subprocess
from importlib.metadata import files

import numpy as np
import pytest
from ml_dtypes import bfloat16

import fastact as fa
from fastact.backends.cuda import compiler
from fastact.backends.llvm.emitter import Emitter
from tests.references import VARIANTS
from tests.thorough import usually

pytestmark = pytest.mark.cuda

# Instructions per element at which an H100 stops waiting for memory, by item size and outputs.
BUDGETS = {(4, 1): 79, (4, 2): 119, (2, 1): 40, (2, 2): 59, (8, 1): 158, (8, 2): 238}


@pytest.fixture(params=usually([(8, 0), (9, 0)], (9, 0).__eq__), ids=["sm_80", "sm_90"])
def compiled(request, emulated, monkeypatch, tmp_path):
    """Compiles a call, and gives each kernel's opcodes, and instructions per element."""
    device, kernels = emulated(), []
    device.driver.capability = request.param
    nvdisasm = next(f for f in files("nvidia-cuda-nvdisasm") if f.name == "nvdisasm").locate()
    compile_kernel = compiler.compile_kernel

    def disassemble(kernel):
        (tmp_path / "cubin").write_bytes(kernel.cubin)
        listing = subprocess.check_output([nvdisasm, "-c", tmp_path / "cubin"], text=True)
        assert re.search("(?i)sm_?{}{}".format(*request.param), listing)
        # Leave out the subroutine that division calls for extreme exponents.
        (own,) = (part for part in listing.split("-- .text.") if part.startswith(kernel.name))
        return re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@\S+\s+)?(?!NOP)([A-Z][\w.]*)", own)

    def record(program, blueprint, capability):
        kernel = compile_kernel(program, blueprint, capability)
        with monkeypatch.context() as patch:  # the branches for rare parameters are not run
            patch.setattr(Emitter, "if_any", lambda self, conditions, then, otherwise: otherwise)
            usual = disassemble(compile_kernel(program, blueprint, capability))
        kernels.append(
            (set(disassemble(kernel)), len(usual) / (blueprint.width * blueprint.packets))
        )
        return kernel

    monkeypatch.setattr(compiler, "compile_kernel", record)
    monkeypatch.setattr(device.driver, "cuLaunchKernel", lambda *_: None)

    def make(call, *arrays):
        kernels.clear()
        call(*(device.put(array) for array in arrays))
        assert kernels
        return kernels

    return make


def is_common(dtype):
    return dtype in (np.float32, bfloat16)


def matching(opcodes, pattern):
    return {opcode for opcode in opcodes if re.match(pattern, opcode)}


def check(opcodes, dtype):
    assert not matching(opcodes, "LDL|STL"), "registers spill"
    doubles = matching(opcodes, r"D(ADD|MUL|FMA|SETP)|.*\.F64|.*64H")
    assert bool(doubles) == (dtype == np.float64)


def arrays_accesses(opcodes):
    return matching(opcodes, "LDG|STG")


@pytest.mark.parametrize(
    "dtype", usually([np.float32, np.float64, np.float16, bfloat16], is_common)
)
@pytest.mark.parametrize(
    "setting", usually(VARIANTS, lambda s: str(s) in ("gelu", "mish")), ids=str
)
def test_elementwise_kernels(compiled, setting, dtype):
    f, x = setting.function, np.zeros(4096, dtype)
    for outputs, call in enumerate((f, f.value_and_grad), start=1):
        ((opcodes, cost),) = compiled(lambda x, call=call: call(x, **setting.parameters), x)
        check(opcodes, np.float32 if f is fa.linear and outputs == 1 else dtype)
        assert arrays_accesses(opcodes) == {"LDG.E.128", "STG.E.128"}
        assert cost < BUDGETS[x.itemsize, outputs]


@pytest.mark.parametrize("compiled", [(8, 0), (9, 0)], indirect=True, ids=str)
@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
def test_a_bias_and_a_slice_keep_the_wide_accesses(compiled, dtype):
    z = np.zeros((8, 1536), dtype)
    ((opcodes, cost),) = compiled(lambda x, b: fa.gelu(x, bias=b), z[:, :768], z[0, :768])
    check(opcodes, dtype)
    assert arrays_accesses(opcodes) == {"LDG.E.128", "STG.E.128"}
    assert cost < BUDGETS[z.itemsize, 1]


@pytest.mark.parametrize("dtype", usually([np.float32, np.float64, bfloat16], is_common))
@pytest.mark.parametrize(
    "length", usually([256, 1000, 8192, 16_384, 32_768], lambda n: n in (256, 32_768))
)
def test_softmax_kernels(compiled, length, dtype):
    x = np.zeros((4, length), dtype)
    kernels = compiled(fa.softmax, x)
    if dtype != np.float64 or length <= 8192:  # a row fits in registers
        ((opcodes, cost),) = kernels
        assert arrays_accesses(opcodes) == {"LDG.E.128", "STG.E.128"}
        assert cost < BUDGETS[x.itemsize, 1]
    for opcodes, _ in kernels:
        check(opcodes, dtype)


@pytest.mark.parametrize("compiled", [(9, 0)], indirect=True, ids=str)
@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
@pytest.mark.parametrize("length", [1001, 50_257])
def test_odd_rows_keep_the_wide_accesses(compiled, length, dtype):
    x = np.zeros((4, length), dtype)
    ((opcodes, cost),) = compiled(fa.softmax, x)
    assert arrays_accesses(opcodes) >= {"LDG.E.128", "STG.E.128"}
    assert cost < BUDGETS[x.itemsize, 1]


@pytest.mark.parametrize(
    "dtype", usually([np.float32, np.float64, bfloat16], lambda t: t is np.float32)
)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((64, 10), 1), ((4, 8192), 1), ((4, 50_257), 1), ((64, 64), 0), ((4000, 64), 0)],
    ids=str,
)
def test_the_heaviest_row_kernels_do_not_spill(compiled, shape, axis, dtype):
    x = np.zeros(shape, dtype)

    def backward(x, where):
        fa.softmax.backward(x, x=x, bias=x, where=where, axis=axis)

    for opcodes, _ in compiled(backward, x, x > 0):
        check(opcodes, dtype)
