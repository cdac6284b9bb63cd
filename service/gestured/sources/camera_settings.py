"""The camera's settings, and the files of biases that they can name. Importing this loads no numpy."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, field_validator

from gestured.errors import GesturedError

BIAS_RANGES = {
    "bias_diff": (41, 51),
    "bias_diff_off": (19, 50),
    "bias_diff_on": (24, 60),
    "bias_fo": (19, 39),
    "bias_hpf": (0, 127),
    "bias_refr": (0, 127),
}
"""What OpenEB accepts for a GenX320."""

MAX_BIAS_FILE_BYTES = 1 << 20

_BIAS_LINE = re.compile(r"(?:0x(?P<hex>[0-9a-f]{1,9})|(?P<decimal>[+-]?[0-9]{1,9}))\s*%\s*(?P<name>\w+).*")

Coordinate = Annotated[int, Field(ge=0, le=319)]
Hertz = Annotated[int, Field(ge=50, le=520)]


class CameraSettings(BaseModel):
    """A control that is `None` is left as the camera has it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    serial: str | None = None
    standby: bool = True
    standby_after_s: float = Field(default=30.0, ge=0, le=86_400)
    bias_file: Path | None = None
    biases: dict[str, int] = {}
    rate_limit_mev_s: float | None = Field(default=None, ge=0.01, le=200)
    anti_flicker_hz: tuple[Hertz, Hertz] | None = None
    trail_filter_ms: int | None = Field(default=None, ge=1, le=100)
    trail_filter_type: Literal["trail", "stc_cut_trail", "stc_keep_trail"] = "trail"
    masked_pixels: tuple[tuple[Coordinate, Coordinate], ...] = ()
    ignore_hot_pixels: bool = True
    rotation: int = Field(default=0, ge=0, le=270, multiple_of=90)
    flip: bool = False

    _biases_in_file: dict[str, int] = PrivateAttr(default={})

    def model_post_init(self, context: Any, /) -> None:
        """The file is read now, so that a bad one is refused early and an edit makes settings unequal."""
        if self.bias_file:
            self._biases_in_file = read_bias_file(self.bias_file)

    @property
    def all_biases(self) -> dict[str, int]:
        return self._biases_in_file | self.biases

    @field_validator("biases")
    @classmethod
    def _fit_the_sensor(cls, biases: dict[str, int]) -> dict[str, int]:
        for name, value in biases.items():
            _check_bias(name, value)
        return biases

    @field_validator("anti_flicker_hz")
    @classmethod
    def _rise(cls, band: tuple[int, int] | None) -> tuple[int, int] | None:
        if band and band[0] >= band[1]:
            raise ValueError("give the lower frequency first, as in [90, 130]")
        return band


class _Bias(BaseModel):
    name: str
    value: int


class _Biases(BaseModel):
    bias: list[_Bias] = []


class _MetavisionSettings(BaseModel):
    """Only the biases are read. The filters have settings of their own."""

    ll_biases_state: _Biases = Field(validation_alias=AliasChoices("ll_biases_state", "llBiasesState"))


def read_bias_file(path: Path) -> dict[str, int]:
    """A `.bias` file or a `settings.json`, as Metavision saves them."""
    text, biases = _read_text(path), dict[str, int]()
    for place, name, value in (_json_biases if text.lstrip().startswith("{") else _listed_biases)(text, path):
        try:
            _check_bias(name, value)
            if biases.setdefault(name, value) != value:
                raise ValueError(f"{name} is both {biases[name]} and {value}. Remove one of them")
        except ValueError as error:
            raise GesturedError(f"{place}: {error}") from None
    if not biases:
        raise GesturedError(f"{path} holds no biases. Add lines such as '34 % bias_fo', or unset bias_file")
    return biases


def _listed_biases(text: str, path: Path) -> Iterator[tuple[str, str, int]]:
    """Lines of `value % name`. Lines that begin with % are comments."""
    for number, line in enumerate(text.splitlines(), 1):
        if not (entry := line.strip().lower()) or entry.startswith("%"):
            continue
        place = f"{path}, line {number}"
        if not (match := _BIAS_LINE.fullmatch(entry)):
            raise GesturedError(
                f"{place}: cannot read {line[:60]!r}. Write a value and a name, as in '34 % bias_fo'"
            )
        yield place, match["name"], int(match["hex"], 16) if match["hex"] else int(match["decimal"])


def _json_biases(text: str, path: Path) -> Iterator[tuple[str, str, int]]:
    try:
        state = _MetavisionSettings.model_validate_json(text).ll_biases_state
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
        raise GesturedError(f"{path}: {cause}. Give the camera's settings as Metavision saves them") from None
    return ((str(path), bias.name, bias.value) for bias in state.bias)


def _read_text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("it is not a regular file")
        if path.stat().st_size > MAX_BIAS_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_BIAS_FILE_BYTES >> 20} MiB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise GesturedError(f"cannot read {path}: {error.strerror}. Check the path in bias_file") from None
    except ValueError as error:
        raise GesturedError(
            f"cannot read {path}: {error}. Give a .bias or .json file, as UTF-8 text"
        ) from None


def _check_bias(name: str, value: int) -> None:
    if name not in BIAS_RANGES:
        raise ValueError(f"a GenX320 has no bias {name[:40]!r}. Use {', '.join(BIAS_RANGES)}")
    low, high = BIAS_RANGES[name]
    if not low <= value <= high:
        raise ValueError(f"{name} cannot be {value} on a GenX320. Keep it from {low} to {high}")
