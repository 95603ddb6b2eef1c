"""The generated C and the vector IR, built for aarch64 and run under qemu-user."""

import ctypes
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from llvmlite import binding, ir
from numpy.testing import assert_array_equal, assert_array_max_ulp

import fastact as fa
from fastact.backends.cython import compiler, generate, targets
from fastact.backends.numba.compiler import emit_kernel
from fastact.backends.numba.tile import Tile
from fastact.backends.numba.vectors import Vectors
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.program import trace
from tests.references import VARIANTS

ROOT = Path(fa.__file__).parents[1]
GCC, QEMU = "aarch64-linux-gnu-gcc", "qemu-aarch64"
pytestmark = pytest.mark.skipif(
    not (shutil.which(GCC) and shutil.which(QEMU) and platform.machine() == "x86_64"),
    reason="needs qemu-user and gcc-aarch64-linux-gnu",
)

# Both programs read ARRAYS arrays of BYTES each, run one function on them, and write them back.
ARRAYS, COUNT, BYTES = 24, 203, 8 * 203
MAIN = """
#include <stdio.h>
#include <stdlib.h>
static char memory[%d][%d];
int main(int argc, char **argv) {
    double numbers[8];
    for (int i = 3; i < argc; i++) numbers[i - 3] = atof(argv[i]);
    if (fread(memory, sizeof memory, 1, stdin) != 1) return 1;
    call(atoi(argv[1]), atoi(argv[2]), memory, numbers);
    return fwrite(memory, sizeof memory, 1, stdout) != 1;
}
""" % (ARRAYS, BYTES)  # noqa: UP031


def build(folder, source, *flags):
    (folder / "main.c").write_text(source + MAIN)
    command = [GCC, "-static", "-w", "main.c", *flags, "-lm", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)

    def run(memory, *arguments):
        command = [QEMU, folder / "main", *map(str, arguments)]
        output = subprocess.check_output(command, input=memory.tobytes())
        return np.frombuffer(output, memory.dtype).reshape(memory.shape)

    return run


def inputs(dtype, rng):
    shape = ARRAYS, BYTES // np.dtype(dtype).itemsize
    memory = (rng.normal(size=shape) * rng.choice([3, 60, 700], shape)).astype(dtype)
    memory[0, :3] = np.inf, -np.inf, np.nan
    return memory


@pytest.mark.thorough
def test_the_generated_c_gives_the_same_bits(tmp_path, rng):
    text = generate.module_text()
    (tmp_path / "loops.pyx").write_text(text)
    directives = "boundscheck=False,wraparound=False,cdivision=True"
    subprocess.run(
        [sys.executable, "-m", "cython", "-X", directives, f"-I{ROOT}", "loops.pyx"],
        cwd=tmp_path,
        check=True,
    )
    loops = re.findall(r"void (loop_\w+)_body\((.*)\)", text)
    table = ", ".join(f"__pyx_f_5loops_{name}" for name, _ in loops)
    source = f"""#include "loops.c"
typedef struct __pyx_t_7fastact_8backends_6cython_5lines_Lines Lines;
static void (*loops[])(Lines *, double *, Py_ssize_t, Py_ssize_t) = {{{table}}};
static void call(int which, int size, char (*memory)[{BYTES}], double *numbers) {{
    Lines arrays[{ARRAYS}];
    for (int i = 0; i < {ARRAYS}; i++) arrays[i] = (Lines){{memory[i], 0}};
    loops[which](arrays, numbers, 1, {COUNT});
}}"""
    # Python's own code is never reached, so the linker drops it.
    unused = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    run = build(
        tmp_path, source, *targets.UNIX_FLAGS, *unused, f"-I{sysconfig.get_path('include')}"
    )

    built = import_module(f"fastact.backends.cython.loops_{compiler.instruction_set()}").ADDRESSES
    native = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 2, *[ctypes.c_ssize_t] * 2)
    numbers = np.array([0.3, 6.0, 0.5])
    assert {name for name, _ in loops} == built.keys() - generate.ROUTINES
    for which, (name, parameters) in enumerate(loops):
        memory = inputs(np.float32 if "floats" in parameters else np.float64, rng)
        if len(re.findall(r" a\d", parameters)) > 3:
            memory = np.tanh(memory)  # among these may be a row's max, and exp has its range
        theirs = run(memory, which, 0, *numbers)
        arrays = np.array([(row.ctypes.data, 0) for row in memory])
        native(built[name])(arrays.ctypes.data, numbers.ctypes.data, 1, COUNT)
        assert_array_equal(theirs, memory, name)


@pytest.mark.parametrize(("format", "dtype"), [(FLOAT32, np.float32), (FLOAT64, np.float64)])
def test_the_vector_ir_gives_the_same_bits(format, dtype, tmp_path, rng):
    forms = [
        s.function._forms(tuple(s.parameters.values()) or _default(s)).value_and_grad[0]
        for s in VARIANTS
    ]
    module = ir.Module()
    for index, form in enumerate([*forms, fa.softmax._value.form]):
        signature = ir.FunctionType(ir.VoidType(), [ir.IntType(8).as_pointer()])
        function = ir.Function(module, signature, f"kernel{index}")
        builder = ir.IRBuilder(function.append_basic_block())
        program = trace(form, format, [name for name in form.inputs if name not in form.optional])
        tile = Tile(builder, function.args[0], {})
        emit_kernel(Vectors(builder, format, ["+neon"]), tile, program, across=False)
        builder.ret_void()
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine(
        codemodel="small"
    )
    (tmp_path / "kernels.o").write_bytes(machine.emit_object(binding.parse_assembly(str(module))))
    names = [function.name for function in module.functions if not function.is_declaration]
    source = f"""void {", ".join(f"{name}(void *)" for name in names)};
static void (*kernels[])(void *) = {{{", ".join(names)}}};
static void call(int which, int size, char (*memory)[{BYTES}], double *numbers) {{
    static _Alignas(256) char totals[2048];
    long tile[13 + 3 * {ARRAYS}] = {{
        0, 1, {COUNT}, 0, 1, 0, (long)numbers, (long)totals, (long)totals, 0, 256
    }};
    for (int i = 0; i < {ARRAYS}; i++) tile[13 + 3 * i] = (long)memory[i], tile[15 + 3 * i] = size;
    for (; tile[0] < 3; tile[0]++) kernels[which](tile);
}}"""
    run = build(tmp_path, source, "kernels.o")

    memory = inputs(dtype, rng)
    x = memory[0, :COUNT]
    for which, (setting, form) in enumerate(zip(VARIANTS, forms, strict=True)):
        given = [x, memory[1, :COUNT]] if setting.name == "prelu" else [x]
        numbers = [0.3, 6.0, 0.5][: len(form.numbers)]
        expected = setting.function.value_and_grad(*given, *numbers, **setting.parameters)
        theirs = run(memory, which, memory.itemsize, *numbers)
        assert_array_equal(theirs[len(given) : len(given) + 2, :COUNT], expected, str(setting))
    x[...] = rng.normal(0, 3, COUNT)
    assert_array_max_ulp(run(memory, len(forms), memory.itemsize, 1.0)[1, :COUNT], fa.softmax(x), 4)


def _default(setting):
    return setting.function._definition.variants[0]
