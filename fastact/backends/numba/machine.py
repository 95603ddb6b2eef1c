"""Turn IR into machine code in this process, for the processor that Numba targets."""

import weakref
from functools import cache
from typing import NamedTuple

from llvmlite import binding, ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target


class Target(NamedTuple):
    triple: str
    name: str
    features: list[str]


@cache
def target() -> Target:
    triple, name, features = cpu_target.target_context.codegen().magic_tuple()
    return Target(triple, name, features.split(","))


class Loaded:
    """A function's machine code, which stays at `address` for as long as this lives."""

    def __init__(self, function: ir.Function) -> None:
        with global_compiler_lock:
            while _retired:
                _retired.pop().close()
            # An engine that did the compiling would hold on to a megabyte.
            engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _new_machine())
            engine.add_object_file(binding.ObjectFileRef.from_data(_object_code(function)))
            engine.finalize_object()
            self.address: int = engine.get_function_address(function.name)
        weakref.finalize(self, _retired.append, engine).atexit = False


# Closed by the next compile. The collector would enter LLVM at any time, even beside a fork.
_retired: list[binding.ExecutionEngine] = []


def _object_code(function: ir.Function) -> bytes:
    machine, passes = _tools()
    function.module.triple, function.module.data_layout = machine.triple, str(machine.target_data)
    with binding.parse_assembly(str(function.module)) as module:
        module.verify()
        passes.run(module.get_function(function.name), _new_pass_builder(machine))
        return bytes(machine.emit_object(module))


@cache
def _tools() -> tuple[binding.TargetMachine, binding.FunctionPassManager]:
    """Made once, because llvmlite never frees a pass manager."""
    machine = _new_machine()
    return machine, _new_pass_builder(machine).getFunctionPassManager()


def _new_pass_builder(machine: binding.TargetMachine) -> binding.PassBuilder:
    """One for each run, since a run leaves dangling callbacks in it."""
    return binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2))


def _new_machine() -> binding.TargetMachine:
    triple, name, features = target()
    family = binding.Target.from_triple(triple)
    return family.create_target_machine(name, ",".join(features), opt=3, jit=True)
