"""The check that a numerical argument must pass."""

from typing import Any

import numpy as np


def number(name: str, value: Any, low: float, high: float, whole: bool = False) -> Any:
    """A setting as a plain number, or an error that names it."""
    real = isinstance(value, int | float | np.integer | np.floating) and type(value) is not bool
    if not (real and low <= value <= high) or (whole and value % 1):
        kind, form = ("a whole number", ",") if whole else ("a number", ",.7g")
        limits = f"from {low:{form}} to {high:{form}}"
        raise ValueError(f"{name} must be {kind} {limits}, not {value!r}.")
    return int(value) if whole else float(value)
