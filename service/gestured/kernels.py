"""How loops over events and pixels are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba import njit

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first use, and cache the machine code. The function must check its own bounds."""
    compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function)
    return cast(Callable[Arguments, Result], compiled)
