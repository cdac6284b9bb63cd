"""How loops over events and pixels are compiled, and their machine code kept for the next start."""

# mypy: allow-untyped-calls

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numba import config, njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

State = Any
"""A numpy record that kernels change in place. They write `state.name`, and Python `state["name"]`."""

int64 = cast(Callable[[Any], int], np.int64)
"""Unlike `int`, it makes an unsigned value signed. numba turns a mix of the two into a float."""

_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}
_INLINED: dict[str, Any] = {
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first use, and cache the machine code. The function must check its own bounds."""
    compiled = njit(nogil=True, **_OPTIONS)(function)
    # Where no folder is writable, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Callable[Arguments, Result], compiled)


def inlined[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel. Only compiled code can call it, and it cannot make or return an array."""
    return cast(Callable[Arguments, Result], njit(**_OPTIONS, **_INLINED)(function))


def new_state(*names: str) -> State:
    """A record of 64-bit integers, all 0."""
    return np.zeros(1, _state_dtype(names))[0]


@cache
def _state_dtype(names: tuple[str, ...]) -> np.dtype[np.void]:
    """A call is quicker with the very dtype that numba has seen before."""
    return np.dtype([(name, np.int64) for name in names])


class _Cache(FunctionCache):
    """numba's own cache misses changes in what a kernel takes from other files, and fails on a bad disk."""

    def _index_key(self, signature: object, codegen: object) -> object:
        digest = hashlib.sha256(b"".join(_ingredients(self._py_func))).hexdigest()
        return super()._index_key(signature, codegen), digest, config.BOUNDSCHECK  # type: ignore[attr-defined]

    def load_overload(self, signature: object, context: object) -> object:
        # Machine code needs only this, where numba would load all its compiler, in 0.3 s and 25 MB.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:
            # A power cut can leave a file empty or half written.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def _ingredients(function: Any) -> Iterator[bytes]:
    """The source of a function and of all that it calls, and the constants that they name."""
    yield _file_digest(inspect.getfile(function))
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        value = getattr(value, "py_func", value)
        if isinstance(value, int | float | tuple):
            yield repr(value).encode()
        elif inspect.isfunction(value) and value is not function:
            yield from _ingredients(value)


@cache
def _file_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
