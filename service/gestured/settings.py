"""The daemon's settings: defaults, then a TOML file, then `GESTURED_*` variables, then flags."""

import os
import re
import reprlib
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal

import pydantic_settings
from pydantic import BaseModel, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from gestured.assets import find_model
from gestured.errors import GesturedError
from gestured.protocol import DEFAULT_PAIRING_MS, MAX_PAIRING_MS, HandChoice, Subscription
from gestured.sources.camera_settings import CameraSettings

ENV_PREFIX = "GESTURED_"
MAX_CONFIG_BYTES = 1 << 20
MAX_FAULTS = 10
MAX_KEY_PARTS = 32
"""The TOML parser's time and memory grow with the square of a dotted key's length."""

_PATH_KEYS = ("model", "trials", "camera.bias_file")
_TOKEN = re.compile(r"[\w.~-]{16,256}", re.ASCII)
_ORIGIN = re.compile(r"[a-z][a-z\d+.-]*://[\w.:\[\]-]+", re.ASCII)
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(f"(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}")


class SettingsError(GesturedError):
    """A setting is unknown or has a bad value, or the file of settings cannot be read."""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    token: SecretStr | None = None
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8765, ge=0, le=65535)
    origins: tuple[str, ...] = ()
    max_clients: int = Field(default=128, ge=1, le=512)
    model: Path | None = None
    provider: Literal["auto", "cpu", "qnn", "qnn-emulator"] = "auto"
    threshold: float | None = Field(default=None, gt=0, le=1)
    pairing_ms: int = Field(default=DEFAULT_PAIRING_MS, ge=0, le=MAX_PAIRING_MS)
    hand: HandChoice = "both"
    preview: bool | None = None
    inject: bool = False
    trials: Path | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    camera: CameraSettings = CameraSettings()

    def subscription(self, **flags: object) -> Subscription:
        """These settings as a subscriber's, with a command's flags. A flag that is `None` was not given."""
        own = {"threshold": self.threshold, "pairing_ms": self.pairing_ms, "hand": self.hand}
        try:
            return Subscription.parse(own | {key: each for key, each in flags.items() if each is not None})
        except ValueError as error:
            name, _, fault = str(error).partition(" ")
            raise SettingsError(f"--{name.replace('_', '-')} {fault}") from None

    @field_validator("token")
    @classmethod
    def _be_hard_to_guess(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not _TOKEN.fullmatch(token.get_secret_value()):
            raise ValueError("give 16 to 256 letters, digits or -._~, as `openssl rand -hex 24` prints")
        return token

    @field_validator("host")
    @classmethod
    def _leave_loopback_only_with_a_token(cls, host: str, others: ValidationInfo) -> str:
        # A token that failed its own check is absent here, and has its own message.
        if not is_loopback(host) and others.data.get("token", True) is None:
            raise ValueError(
                "without a token gestured listens only on loopback. "
                "Use 127.0.0.1, or set `token` in the config or GESTURED_TOKEN"
            )
        return host

    @field_validator("origins")
    @classmethod
    def _spell_as_browsers_do(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        spelled = tuple(
            re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin.lower().removesuffix("/"))
            for origin in origins
        )
        if not all(map(_ORIGIN.fullmatch, spelled)):
            raise ValueError("write each as scheme://host or scheme://host:port, with no path or wildcard")
        return spelled


def keys(model: type[BaseModel] = Settings) -> Iterator[str]:
    """Every setting's key, dotted where it lies in a table."""
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from (f"{name}.{key}" for key in keys(field.annotation))
        else:
            yield name


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Merge the layers. A flag that is `None` was not given."""
    return load_with_sources(config, **flags)[0]


def load_with_sources(config: Path | None = None, **flags: Any) -> tuple[Settings, dict[str, str]]:
    """The settings, and where each that is not a default was set."""
    in_file = _read_config(_expanded(config, "--config")) if config else {}
    in_environment = _with_paths_resolved(_read_environment(), Path(), where="the environment")
    given = {key: value for key, value in flags.items() if value is not None}
    in_flags = _with_paths_resolved(given, Path(), where="the command line")
    sources = (
        {key: f"{key} in {config}" for key in in_file}
        | {key: _variable(key) for key in in_environment}
        | {key: f"--{key.replace('_', '-')}" for key in in_flags}
    )
    try:
        return Settings(**_nested(in_file | in_environment | in_flags)), sources
    except ValidationError as error:
        raise SettingsError(
            "; ".join(_explain(fault, sources) for fault in error.errors()[:MAX_FAULTS])
        ) from None


def _explain(fault: Mapping[str, Any], sources: dict[str, str]) -> str:
    place = ".".join(map(str, fault["loc"]))
    source = next((source for key, source in sources.items() if f"{place}.".startswith(f"{key}.")), place)
    value = "that" if place == "token" else _shown(fault["input"])
    return f"{source} cannot be {value}: {fault['msg'].removeprefix('Value error, ')}"


def _shown(value: object) -> str:
    """Briefly, however long or deep the value is."""
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 200
    try:
        return brief.repr(value)
    except ValueError:
        return "so long a number"


def _read_config(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise ValueError("it is larger than 1 MiB")
        if _LONG_KEY.search(text := content.decode("utf-8-sig")):
            raise ValueError(f"a key has more than {MAX_KEY_PARTS} dotted parts")
        values = dotted(tomllib.loads(text))
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}. Check the path after --config") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"cannot read {path}: {error}. Write the settings as UTF-8 TOML") from None
    _refuse_unknown(list(values), list(keys()), where=str(path))
    return _with_paths_resolved(values, path.parent, where=str(path))


def _with_paths_resolved(values: dict[str, Any], folder: Path, where: str) -> dict[str, Any]:
    """No shell has seen these paths, so `~` is still to be expanded. A relative one starts at `folder`."""
    for key in _PATH_KEYS:
        if isinstance(values.get(key), str | Path):
            if "\0" in str(values[key]):
                raise SettingsError(f"{key} in {where} holds a NUL character, which no path can. Remove it")
            path = _expanded(Path(values[key]), f"{key} in {where}")
            values[key] = find_model(path, folder) if key == "model" else folder / path
    return values


def _expanded(path: Path, source: str) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise SettingsError(f"{source}: {path.parts[0][:40]} has no home folder. Give a full path") from None


def _read_environment() -> dict[str, Any]:
    names = [name for name in map(str.upper, os.environ) if name.startswith(ENV_PREFIX)]
    _refuse_unknown(names, [_variable(key) for key in keys()], where="the environment")
    try:
        return dotted(EnvSettingsSource(Settings)())
    except (pydantic_settings.SettingsError, RecursionError) as error:
        raise SettingsError(f'{error}. Write a list in a variable as JSON, such as ["a", "b"]') from None


def dotted(values: dict[str, Any]) -> dict[str, Any]:
    """Nested values under the keys that `keys` gives."""
    tables = {key.partition(".")[0] for key in keys() if "." in key}
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if name in tables and isinstance(value, dict):
            flat |= {f"{name}.{key}": each for key, each in value.items()}
        else:
            flat[name] = value
    return flat


def _nested(values: dict[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        (nested.setdefault(table, {}) if table else nested)[name] = value
    return nested


def _variable(key: str) -> str:
    return ENV_PREFIX + key.upper().replace(".", "__")


def _refuse_unknown(names: list[str], known: list[str], where: str) -> None:
    if unknown := [name for name in names if name not in known]:
        # A key under the wrong table is as likely as a misspelt one.
        moved = [key for key in known if key.rpartition(".")[2] == unknown[0].rpartition(".")[2]]
        if moved:
            table = moved[0].rpartition(".")[0]
            advice = f"It belongs under [{table}]" if table else "It belongs above every [table]"
        elif alike := get_close_matches(unknown[0][:200], known, n=1):
            advice = f"Did you mean {alike[0]}?"
        else:
            advice = "Remove it: `gestured config` lists the keys"
        raise SettingsError(
            f"unknown setting {', '.join(map(_shown, unknown[:MAX_FAULTS]))} in {where}. {advice}"
        )
