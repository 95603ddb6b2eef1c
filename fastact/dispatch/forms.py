"""The element-wise call forms. Bias, `dy` and the choice of outputs wrap any formula here."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fastact.dispatch.arrays import executor_for
from fastact.expr.form import Form, Number
from fastact.expr.graph import Expr, row_sum

if TYPE_CHECKING:
    from fastact.backends.cpu.executor import Executor

Formula = Callable[..., tuple[Expr, ...]]
"""x and the parameters give the value, the slope, and the slope in each learned parameter."""


class Forms:
    """The executors of one variant of a formula. Each is made when it is first needed."""

    def __init__(
        self,
        formula: Formula,
        slope_from_output: Callable[..., Expr] | None,
        numbers: tuple[Number, ...],
        learned: tuple[str, ...],
    ) -> None:
        self._formula = formula
        self._slope_from_output = slope_from_output
        self._numbers = numbers
        self._learned = learned

    def _at(self, x: Expr, bias: Expr | None, **parameters: Expr) -> tuple[Expr, ...]:
        return self._formula(x if bias is None else x + bias, **parameters)

    def _executor(self, formula: Formula, *extra: str, **options: Any) -> "Executor":
        inputs = ("x", "bias", *extra, *self._learned)
        return executor_for(Form(formula, inputs, self._numbers, **options))

    @cached_property
    def value(self) -> "Executor":
        return self._executor(lambda **inputs: self._at(**inputs)[:1])

    @cached_property
    def grad(self) -> "Executor":
        return self._executor(lambda **inputs: self._at(**inputs)[1:2])

    @cached_property
    def value_and_grad(self) -> "Executor":
        return self._executor(lambda **inputs: self._at(**inputs)[:2], outputs=2)

    @cached_property
    def backward(self) -> "Executor":
        def products(dy: Expr, **inputs: Any) -> tuple[Expr, ...]:
            _, slope, *learned_slopes = self._at(**inputs)
            return dy * slope, *(row_sum(dy * slope) for slope in learned_slopes)

        summed_to = next(iter(self._learned), None)
        return self._executor(products, "dy", outputs=1 + len(self._learned), summed_to=summed_to)

    @cached_property
    def backward_from_output(self) -> "Executor":
        def product(y: Expr, dy: Expr, **parameters: Expr) -> tuple[Expr]:
            assert self._slope_from_output is not None
            return (dy * self._slope_from_output(y, **parameters),)

        return executor_for(Form(product, ("y", "dy"), self._numbers))
