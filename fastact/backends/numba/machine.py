"""Turn IR into machine code in this process, for the processor that Numba targets.

`numba.cfunc` would optimise it three times and load all of Numba's typing rules. That takes half
as long again, and the code is no faster.
"""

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


def _optimized(function: ir.Function, machine: binding.TargetMachine) -> binding.ModuleRef:
    function.module.triple, function.module.data_layout = machine.triple, str(machine.target_data)
    module = binding.parse_assembly(str(function.module))
    module.verify()
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2))
    passes.getFunctionPassManager().run(module.get_function(function.name), passes)
    return module


def load(function: ir.Function) -> tuple[int, binding.ExecutionEngine]:
    """Its address, and what keeps the code there."""
    triple, name, features = target()
    with global_compiler_lock:
        family = binding.Target.from_triple(triple)
        machine = family.create_target_machine(name, ",".join(features), opt=3, jit=True)
        engine = binding.create_mcjit_compiler(_optimized(function, machine), machine)
        engine.finalize_object()
        return engine.get_function_address(function.name), engine
