"""What the page asks of a trial, and its notes on the wearer and the scene."""

import unicodedata
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class Plan(BaseModel):
    """A rest outlasts the scorer's grace, so that no gesture can answer two prompts."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    gestures: list[str] = Field(max_length=32)
    repeats: int = Field(default=15, ge=1, le=50)
    limit_s: float = Field(default=2.0, ge=0.5, le=10)
    rest_s: float = Field(default=1.5, ge=1, le=10)
    idle_s: float = Field(default=0, ge=0, le=3600)
    wearer: str = Field(max_length=40)
    hand: Literal["left", "right"] = "right"
    experience: Literal["new", "practised", "expert"] | None = None
    hand_length_cm: float | None = Field(default=None, ge=8, le=30)
    skin_tone: Annotated[int, Field(ge=1, le=10, description="On the Monk scale")] | None = None
    lighting: str = Field(default="", max_length=60)
    motion: str = Field(default="", max_length=60)
    notes: str = Field(default="", max_length=500)

    @field_validator("wearer")
    @classmethod
    def _show_something(cls, wearer: str) -> str:
        if not any(unicodedata.category(character)[0] in "LNPS" for character in wearer):
            raise ValueError("the name is blank. Give a name or a code")
        return wearer

    @model_validator(mode="after")
    def _ask_for_something(self) -> Self:
        if not self.gestures and not self.idle_s:
            raise ValueError("gestures: choose at least one, or give the idle part a length")
        return self
