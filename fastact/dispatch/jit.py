"""Activations on scalars, inside users' `@njit`, `@vectorize` and `@cuda.jit` functions.

Numba runs `init` through an entry point, before it first compiles anything.
"""

import inspect
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import errors
from numba.core.imputils import lower_builtin, lower_constant, lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr, signature
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from fastact.catalogue.definition import Choice
from fastact.dispatch.activation import Activation
from fastact.dispatch.parameters import read_order
from fastact.expr.form import Form
from fastact.expr.formats import FLOAT32, FLOAT64
from fastact.expr.program import trace


def init() -> None:
    """Importing this module has registered everything."""


class ActivationType(types.Callable, types.Dummy):  # type: ignore[misc]
    """One call of one activation. The type says it all, so a value holds nothing."""

    def __init__(self, activation: Activation, call: str = "value") -> None:
        self.activation, self.call = activation, call
        super().__init__(f"{activation!r}.{call}")

    @property
    def key(self) -> tuple[Activation, str]:
        return self.activation, self.call

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those of the call on arrays, without `out`."""
        found = dict(inspect.signature(self.activation).parameters)
        out = found.pop("out")
        return (
            found
            if self.call == "value"
            else found | {"order": out.replace(name="order", default=1)}
        )

    def get_call_type(self, context: Any, args: Sequence[Any], kws: dict[str, Any]) -> Any:
        parameters = self.parameters.values()
        try:
            bound = inspect.Signature(list(parameters)).bind(*args, **kws).arguments
            given = {p.name: bound.get(p.name, types.Omitted(p.default)) for p in parameters}
            self.check(given)
        except (TypeError, ValueError) as error:
            raise errors.TypingError(f"{self.activation!r}: {error}") from None
        real = _real(given["x"])
        outputs = self.form(given).outputs
        result = types.UniTuple(real, outputs) if outputs > 1 else real
        folded = inspect.Signature([p.replace(kind=p.POSITIONAL_OR_KEYWORD) for p in parameters])
        return signature(result, *given.values(), recvr=self).replace(pysig=folded)

    def check(self, given: dict[str, Any]) -> None:
        self.form(given)
        for name, parameter in self.parameters.items():
            kind = given[name]
            is_real = isinstance(kind, types.Integer | types.Float | types.Boolean | types.Omitted)
            is_absent = kind == types.none and parameter.default is None
            if not (is_real or is_absent or isinstance(parameter.default, str)):
                raise TypeError(f"{name} is {kind}, but compiled code can pass only real scalars")

    def form(self, given: dict[str, Any]) -> Form:
        words = {n: _literal(n, given[n]) for n in self.activation._definition.declared(Choice)}
        forms = self.activation._forms(self.activation._parameters.read((), words)[0])
        if self.call == "value":
            return forms.value
        by_order = forms.grad if self.call == "grad" else forms.value_and_grad
        return by_order[read_order(_literal("order", given["order"]), len(by_order)) - 1]

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, sig: Any) -> type:
        return type(self)


def _real(x: Any) -> Any:
    return types.float32 if x == types.float32 else types.float64


def _literal(name: str, kind: Any) -> Any:
    if not isinstance(kind, types.Literal | types.Omitted):
        raise TypeError(f"{name} is {kind}, but must be a literal")
    return kind.literal_value if isinstance(kind, types.Literal) else kind.value


@lower_builtin(ActivationType, ActivationType, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _lower_call(
    context: Any, builder: ir.IRBuilder, sig: Any, args: Sequence[ir.Value]
) -> ir.Value:
    kind, *rest = sig.args
    given = dict(zip(kind.parameters, rest, strict=True))
    values = {
        name: value
        for (name, type), value in zip(given.items(), args[1:], strict=True)
        if not isinstance(type, types.NoneType | types.Omitted)
    }
    real, form = _real(given["x"]), kind.form(given)
    inputs = [name for name in form.inputs if name in values or name not in form.optional]
    program = trace(form, FLOAT32 if real == types.float32 else FLOAT64, inputs)
    target = "cuda" if builder.module.triple.startswith("nvptx") else "numba"
    emitter = import_module(f"fastact.backends.{target}.scalars").Scalars(builder, program.format)

    def argument(name: str) -> list[ir.Value]:
        if name in values:
            return [context.cast(builder, values[name], given[name], real)]
        default = kind.parameters[name].default
        return [emitter.type(float("inf") if default is None else default)]

    if target == "numba" and "noinline" not in builder.function.attributes:
        # Or a long formula keeps a scalar function out of its caller's loop, which stays scalar.
        builder.function.attributes.add("alwaysinline")
    (sweep,) = program.passes
    known = {node: argument(inputs[operand]) for node, operand in sweep.loads.items()}
    known |= {node: argument(n.name) for node, n in zip(program.numbers, form.numbers, strict=True)}
    found = emitter.evaluate(sweep.stores.values(), known, 1)
    results = [found[node][0] for node in sweep.stores.values()]
    return context.make_tuple(builder, sig.return_type, results) if len(results) > 1 else results[0]


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    key = ActivationType

    def generic_resolve(self, kind: ActivationType, name: str) -> ActivationType | None:
        is_method = kind.call == "value" and name in ("grad", "value_and_grad")
        return ActivationType(kind.activation, name) if is_method else None


def _nothing(context: Any, *_: Any) -> ir.Value:
    return context.get_dummy_value()


typeof_impl.register(Activation)(lambda activation, context: ActivationType(activation))
register_model(ActivationType)(models.OpaqueModel)
lower_constant(ActivationType)(_nothing)
lower_getattr_generic(ActivationType)(_nothing)
unbox(ActivationType)(lambda kind, value, boxing: NativeValue(_nothing(boxing.context)))
