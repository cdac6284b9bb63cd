"""One folder for each wearer, since scoring and fine-tuning tell wearers apart by their folders."""

import json
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path

NOTES_SUFFIX = ".trial.json"


def wearer_folder(trials: Path, wearer: str) -> Path:
    """The folder whose notes name this wearer alone, or else one that no other wearer has."""
    owners = _owners(trials)
    for folder, names in owners.items():
        if names == {_identity(wearer)}:
            return folder
    # Some disks ignore case.
    taken = {_identity(folder.name) for folder in owners}
    stem = _folder_name(wearer)
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return trials / next(name for name in candidates if _identity(name) not in taken)


def _owners(trials: Path) -> dict[Path, set[str]]:
    owners = defaultdict(set)
    for notes in sorted(trials.glob(f"[!.]*/*{NOTES_SUFFIX}")):
        with suppress(OSError, ValueError, LookupError, TypeError):
            identity = _identity(json.loads(notes.read_bytes())["wearer"])
            owners[notes.parent].add(identity)
    return owners


def _identity(name: str) -> str:
    """The same however a keyboard composes, capitalises or spaces the name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _folder_name(wearer: str) -> str:
    composed = unicodedata.normalize("NFC", wearer)
    kept = "".join(
        each if each == "_" or unicodedata.category(each)[0] in "LMN" else "-" for each in composed
    )
    return re.sub("-+", "-", kept).strip("-") or "wearer"
