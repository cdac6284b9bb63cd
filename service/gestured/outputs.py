"""Writes files so that a run that fails loses nothing."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gestured.assets import DEFAULT_MODEL
from gestured.errors import GesturedError


def check_output(path: Path, force: bool, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, a file that cannot or should not be written."""
    if path.is_dir():
        raise GesturedError(f"{path} is a folder; give the name of a file to write")
    if not path.parent.is_dir():
        raise GesturedError(f"the folder {path.parent} does not exist; create it, or write elsewhere")
    if any(file is not None and _same_file(path, Path(file)) for file in inputs):
        raise GesturedError(f"{path} is an input of this command; give another name for the output")
    if path.is_file() and not force:
        raise GesturedError(f"{path} exists; pass --force to replace it, or give another name")


def settings_files(config: Path | None, model: Path | None) -> list[Path | None]:
    """What a command that runs the model reads, besides recordings and labels."""
    return [config, *(model or DEFAULT_MODEL).glob("*")]


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, beside `path` and with its suffix. It becomes `path` if the block succeeds.

    A pipe or a device, such as /dev/stdout, is written directly.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".gestured-{secrets.token_hex(4)}{path.suffix}")
    try:
        if path.exists() and not path.is_file():
            yield path
            return
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise GesturedError(
            f"cannot write {path}: {error.strerror or error}; check the free space and the permissions"
        ) from error
