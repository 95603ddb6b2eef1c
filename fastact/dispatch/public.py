"""What makes an object with methods pass for a function of the `fastact` module."""

from typing import Any, Self


class Public:
    def __init__(self, definition: Any) -> None:
        self.__name__: str = definition.__name__
        self.__qualname__ = self.__name__
        self.__doc__ = definition.__doc__
        self.__module__ = "fastact"  # so that pickles outlive the package's layout

    def __reduce__(self) -> str:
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
