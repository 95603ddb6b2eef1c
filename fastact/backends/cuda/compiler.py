"""Compile a program for a blueprint: to PTX with numba-cuda, and on to machine code."""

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


class Compiled(NamedTuple):
    name: str
    ptx: str
    cubin: bytes
    """This is what gets loaded: a driver refuses PTX from a toolkit newer than itself."""


@undisturbed()
def compile_kernel(program: Program, blueprint: Blueprint, capability: tuple[int, int]) -> Compiled:
    # Numba spreads a tuple over the kernel's parameters.
    signature = types.void(types.Tuple(_argument_types(blueprint, len(program.numbers))))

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
    if blueprint.cluster > 1:  # which numba-cuda has no option for
        directives = f".explicitcluster\n.reqnctapercluster {blueprint.cluster}, 1, 1\n"
        ptx = ptx.replace(".maxntid", directives + ".maxntid")
    (name,) = re.findall(r"\.entry (\w+)", ptx)
    return Compiled(name, ptx, _link(ptx.encode(), capability))


def _argument_types(blueprint: Blueprint, numbers: int) -> list[Any]:
    """Operands, scratch memory, numbers, then the integers of two courses and the pieces."""
    real = types.float64 if blueprint.format.bits == 64 else types.float32
    index = types.int64 if blueprint.index_bits == 64 else types.int32
    operands = [real if a.way == "by value" else types.uint64 for a in blueprint.operands]
    integers = 4 + (blueprint.between_axes + blueprint.within_axes) * (3 + len(operands))
    return [*operands, types.uint64, *[real] * numbers, *[index] * integers]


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
