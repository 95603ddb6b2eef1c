"""What makes an object with methods pass for a function of the `fastact` module."""

import inspect
from collections.abc import Callable
from functools import reduce
from operator import getitem
from typing import Any, Self

from fastact.backends.cpu.executor import Executor
from fastact.dispatch.arrays import adapt
from fastact.expr.form import Form


class Public:
    def _publish(self, name: str, doc: str | None) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc
        self.__module__ = "fastact"  # so that pickles outlive the package's layout

    def _publish_as(self, formula: Callable[..., Any]) -> None:
        """With the formula's name and docstring, and the signature of `__call__`."""
        self._publish(formula.__name__, formula.__doc__)
        typed = inspect.signature(self.__call__).parameters.values()  # type: ignore[operator]
        self.__signature__ = inspect.Signature([p.replace(annotation=p.empty) for p in typed])

    def _forms(self, variant: Any) -> Any:
        """Forms, in nested tuples."""
        raise NotImplementedError

    def _executors(self, variant: Any = ()) -> Any:
        """The same tuples, with an executor for each form."""

        def made(forms: Any, *path: int) -> Any:
            if isinstance(forms, Form):
                return Executor(forms, adapt, (self._executor, (variant, path)))
            parts = (part and made(part, *path, place) for place, part in enumerate(forms))
            return getattr(forms, "_make", tuple)(parts)

        known = vars(self).setdefault("_variants", {})
        return known.get(variant) or known.setdefault(variant, made(self._forms(variant)))

    def _executor(self, variant: Any, path: tuple[int, ...]) -> Any:
        return reduce(getitem, path, self._executors(variant))

    def __reduce__(self) -> Any:
        return self.__name__

    def __repr__(self) -> str:
        return f"{self.__module__}.{self.__name__}"

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        # With this, help() and doctest show the instance's own docstring and signature.
        return self

    def _require_one_source(self, x: object, y: object, bias: object) -> None:
        if (x is None) == (y is None):
            given = "neither" if x is None else "both"
            raise ValueError(
                f"{self.__name__}.backward needs either the input x= or the output y=, "
                f"but was given {given}"
            )
        if y is not None and bias is not None:
            raise ValueError("bias= was given with y=, which already includes it: pass x= instead")
