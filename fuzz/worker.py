"""Runs one target under atheris: `python -m fuzz.worker TARGET FOLDER [libFuzzer's options]`."""

import gc
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType

import atheris
from numba.core.registry import CPUDispatcher

from fuzz.targets import TARGETS
from gestured.errors import GesturedError


def compile_kernels(name: str) -> None:
    """Now, or the time limit would take the compiler for a hang."""
    with TemporaryDirectory() as folder:
        for target in (TARGETS[each] for each in {name, "raw", "npy", "replay"}):
            for seed in target.seeds():
                with suppress(GesturedError):
                    target.read(seed, Path(folder))


def trace_our_python() -> None:
    """Kernels are left alone, since numba cannot compile what atheris has changed."""
    objects = gc.get_objects()
    kernels = {each.py_func for each in objects if type(each) is CPUDispatcher}
    for function in objects:
        is_ours = type(function) is FunctionType and str(function.__module__).startswith("gestured")
        if is_ours and function not in kernels:
            atheris.instrument_func(function)


def main(name: str, folder: str, *options: str) -> None:
    read, scratch = TARGETS[name].read, Path(folder)

    def try_one(data: bytes) -> None:
        with suppress(GesturedError):
            read(data, scratch)

    # numpy reports an overflow or a NaN this way, and a user would see it.
    warnings.simplefilter("error", RuntimeWarning)
    compile_kernels(name)
    trace_our_python()
    atheris.Setup([sys.argv[0], *options], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
