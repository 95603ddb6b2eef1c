"""Compile a program for a blueprint: to PTX with numba-cuda, and on to machine code."""

import ctypes
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cuda.bindings import nvjitlink
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastact.backends.common.compiling import undisturbed
from fastact.backends.cuda.blueprint import Blueprint
from fastact.backends.cuda.kernel import Kernel
from fastact.backends.cuda.toolkit import cuda, intrinsic
from fastact.expr.program import Program

REGISTER_FILE = 65536  # of each multiprocessor

_NUMBA_TYPES: dict[type, Any] = {
    ctypes.c_uint64: types.uint64,
    ctypes.c_int64: types.int64,
    ctypes.c_int32: types.int32,
    ctypes.c_float: types.float32,
    ctypes.c_double: types.float64,
}


class Compiled(NamedTuple):
    name: str
    ptx: str
    cubin: bytes
    """This is what gets loaded: a driver refuses PTX from a toolkit newer than itself."""


@undisturbed()
def compile_kernel(program: Program, blueprint: Blueprint, capability: tuple[int, int]) -> Compiled:
    # Numba spreads a tuple over the kernel's parameters.
    fields = [_NUMBA_TYPES[kind] for kind in blueprint.argument_types(len(program.numbers))]
    signature = types.void(types.Tuple(fields))

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Sequence[ir.Value]) -> None:
        Kernel(builder, program, blueprint, cgutils.unpack_tuple(builder, args[0])).emit()

    @intrinsic  # type: ignore[untyped-decorator]
    def run(_: Any, arguments: Any) -> Any:
        return signature, emit

    def fastact_kernel(arguments: Any) -> None:
        run(arguments)

    per_block = blueprint.threads * blueprint.registers(has_rows=bool(program.reductions))
    bounds = blueprint.threads, REGISTER_FILE // per_block
    ptx, _ = cuda.compile_ptx(fastact_kernel, signature, cc=capability, launch_bounds=bounds)
    (name,) = re.findall(r"\.entry (\w+)", ptx)
    return Compiled(name, ptx, _link(ptx.encode(), capability))


def _link(ptx: bytes, capability: tuple[int, int]) -> bytes:
    linker = nvjitlink.create(1, ["-arch=sm_{}{}".format(*capability)])
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx, len(ptx), "fastact")
        nvjitlink.complete(linker)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
        nvjitlink.get_linked_cubin(linker, cubin)
    except nvjitlink.nvJitLinkError as error:
        log = bytearray(nvjitlink.get_error_log_size(linker))
        nvjitlink.get_error_log(linker, log)
        error.add_note(log.decode())
        raise
    finally:
        nvjitlink.destroy(linker)
    return bytes(cubin)
