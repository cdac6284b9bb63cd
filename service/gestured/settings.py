"""The daemon's settings: defaults, then a TOML file, then `GESTURED_*` variables, then flags."""

import os
import tomllib
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from gestured.errors import GesturedError

ENV_PREFIX = "GESTURED_"
MAX_CONFIG_BYTES = 1 << 20


class SettingsError(GesturedError):
    """A setting is unknown or has a bad value, or the file of settings cannot be read."""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8765, ge=0, le=65535)
    max_clients: int = Field(default=128, ge=1, le=512)
    model: Path | None = None
    provider: Literal["auto", "cpu", "qnn", "qnn-emulator"] = "auto"
    threshold: float | None = Field(default=None, gt=0, le=1)
    pairing_ms: int = Field(default=480, ge=0, le=2000)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("host")
    @classmethod
    def _stay_on_this_machine(cls, host: str) -> str:
        if not is_loopback(host):
            raise ValueError("gestured listens only on loopback, so use 127.0.0.1, ::1 or localhost")
        return host


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Merge the layers. A flag that is `None` was not given."""
    in_file = _read_config(config) if config else {}
    in_environment = _read_environment()
    in_flags = {key: value for key, value in flags.items() if value is not None}
    origins = (
        {key: f"{key} in {config}" for key in in_file}
        | {key: _variable(key) for key in in_environment}
        | {key: f"--{key.replace('_', '-')}" for key in in_flags}
    )
    try:
        return Settings(**(in_file | in_environment | in_flags))
    except ValidationError as error:
        problems = (
            f"{origins[str(problem['loc'][0])]} cannot be {problem['input']!r}: "
            f"{problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()
        )
        raise SettingsError("; ".join(problems)) from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise ValueError("it is larger than 1 MiB")
        values = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}. Check the path after --config") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"cannot read {path}: {error}. Write the settings as UTF-8 TOML") from None
    _refuse_unknown(list(values), list(Settings.model_fields), where=str(path))
    if isinstance(values.get("model"), str):
        values["model"] = path.parent / values["model"]
    return values


def _read_environment() -> dict[str, Any]:
    names = [name for name in map(str.upper, os.environ) if name.startswith(ENV_PREFIX)]
    _refuse_unknown(names, [_variable(key) for key in Settings.model_fields], where="the environment")
    return EnvSettingsSource(Settings)()


def _variable(key: str) -> str:
    return ENV_PREFIX + key.upper()


def _refuse_unknown(names: list[str], known: list[str], where: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise SettingsError(
            f"unknown setting {', '.join(map(repr, unknown))} in {where}. "
            f"Remove it, or use one of {', '.join(known)}"
        )
