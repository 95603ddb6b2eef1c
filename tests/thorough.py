"""Compiling every combination takes ten minutes. `make thorough` runs those left out."""

import pytest

HEAVY = ("gelu", "mish", "silu", "softplus")


def usually(values, is_usual):
    """Parameters, of which only some run by default."""
    marked = ((value, () if is_usual(value) else pytest.mark.thorough) for value in values)
    return [pytest.param(value, marks=marks) for value, marks in marked]
