"""Reads a recipe's TOML file, with those that it extends."""

import tomllib
from pathlib import Path
from typing import Any

from gestured.assets import DEFAULT_MODEL
from gestured.errors import GesturedError

Tables = dict[str, Any]

RECIPES = Path(__file__).with_name("recipes")

SHIPPED = "shipped"
"""In `starts_from`, the model that comes with gestured."""

_SHARES = ("activities", "pinch_styles", "views")

_ONE_PHASE = "stages 4 and 5 now learn together, so add its updates to features.in_float"
_REMOVED = {
    "data.streams": "stage 5 is no longer calibrated on streams",
    "data.mining": "false gestures are now mined from the training shards, so add its shards to data.patches",
    "features.mined": _ONE_PHASE,
    "head.taught": _ONE_PHASE,
    "head.mined": _ONE_PHASE,
    "head.calibrated": _ONE_PHASE,
    "head.gesture_weight": "for fewer false gestures and more misses, raise head.caution",
    "head.haste": "the loss now always favours the earliest sure answer",
}
"""The settings of earlier releases, with what took their place."""


def included_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}


def find_recipe(name_or_path: str, folder: Path = Path()) -> Path:
    included = included_recipes()
    path = included.get(name_or_path, folder / name_or_path)
    if not path.is_file():
        raise GesturedError(f"no recipe {name_or_path!r}: give a TOML file, or one of {', '.join(included)}")
    return path


def read_tables(path: Path, extenders: tuple[Path, ...] = ()) -> Tables:
    """A file's settings, laid over those of the recipe that it `extends`."""
    if path.resolve() in extenders:
        raise GesturedError(f"{path} extends itself: end the chain at a recipe with no `extends`")
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise GesturedError(f"{path} is not TOML in UTF-8: {error}") from error
    _refuse_removed(path, tables)
    if isinstance(start := tables.get("starts_from"), str):
        folder = DEFAULT_MODEL if start == SHIPPED else path.parent / Path(start).expanduser()
        tables["starts_from"] = folder.absolute()
    if "extends" not in tables:
        return tables
    base = find_recipe(str(tables.pop("extends")), path.parent)
    return overlaid(read_tables(base, (*extenders, path.resolve())), tables)


def overlaid(base: Tables, changes: Tables) -> Tables:
    """Tables are merged, but for those of shares, which belong together. `false` removes a table."""
    merged = dict(base)
    for key, value in changes.items():
        if not isinstance(base.get(key), dict) or key in _SHARES:
            merged[key] = value
        elif value is False:
            del merged[key]
        else:
            merged[key] = overlaid(base[key], value) if isinstance(value, dict) else value
    return merged


def _refuse_removed(path: Path, tables: Tables) -> None:
    """To switch one off with `false` is no fault, since it is off."""
    faults = []
    for name, upgrade in _REMOVED.items():
        table, key = name.split(".")
        if isinstance(tables.get(table), dict) and tables[table].pop(key, False) is not False:
            faults.append(f"delete {name}: {upgrade}")
    if faults:
        raise GesturedError(f"{path} is a recipe for an earlier release. To upgrade it, {'; '.join(faults)}")
