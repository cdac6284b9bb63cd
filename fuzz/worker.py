"""Runs one target under atheris: `python -m fuzz.worker TARGET FOLDER [libFuzzer's options]`."""

import sys
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gestured"], enable_loader_override=False):
    from fuzz.targets import TARGETS
    from gestured.errors import GesturedError


def main(name: str, folder: str, *options: str) -> None:
    read, scratch = TARGETS[name].read, Path(folder)

    def try_one(data: bytes) -> None:
        with suppress(GesturedError):
            read(data, scratch)

    # numpy reports an overflow or a NaN this way, and a user would see it.
    warnings.simplefilter("error", RuntimeWarning)
    atheris.Setup([sys.argv[0], *options], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
