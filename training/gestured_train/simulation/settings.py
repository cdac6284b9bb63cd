"""The simulator's settings: a recipe's `world` table."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveFloat

from gestured.events import SENSOR_SIDE


def _low_then_high(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("give the lower bound first")
    return bounds


Range = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_low_then_high)]
Chance = Annotated[float, Field(ge=0, le=1)]
PinchStyle = Literal["spread", "L", "C", "fist"]
View = Literal["palm", "back", "thumb side", "little-finger side"]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Mount(Strict):
    """How the camera sits on the glasses. It looks straight down, tilted forward."""

    field_of_view_degrees: float = Field(default=84, ge=60, le=120)
    tilt_degrees: float = Field(default=20, ge=0, le=70)
    max_roll_degrees: float = Field(default=180, ge=0, le=180)

    @property
    def focal_px(self) -> float:
        return SENSOR_SIDE / 2 / math.tan(math.radians(self.field_of_view_degrees) / 2)


class SensorRanges(Strict):
    """Each simulated sensor draws its traits from these ranges and chances."""

    contrast_threshold: Range = (0.11, 0.42)
    noise_hz_per_pixel: Range = (0.02, 4.5)
    refractory_us: Range = (50, 4000)
    max_hot_pixels: int = Field(default=40, ge=0)
    flicker_chance: Chance = 0.1
    lossy_link_chance: Chance = 0.12


class World(Strict):
    mount: Mount = Mount()
    sensor: SensorRanges = SensorRanges()
    lux: Range = (8, 3000)
    palm_px: Range = (28, 120)
    opening_m: Range = (0.02, 0.13)
    hold_s: Range = (0.6, 5)
    head_degrees_per_s: Range = Field(default=(0.7, 32), description="Its mean speed, but in housework")
    pinch_styles: Annotated[dict[PinchStyle, PositiveFloat], Field(min_length=1)] = {
        "spread": 4,
        "L": 2,
        "C": 2.8,
        "fist": 1.2,
    }
    views: Annotated[dict[View, PositiveFloat], Field(min_length=1)] = {
        "palm": 4,
        "little-finger side": 2.8,
        "thumb side": 1.4,
        "back": 1.8,
    }
    swiping_chance: Chance = 0.45
    heedless_chance: Chance = Field(
        default=0.1,
        description="The share of wearers who swipe whether or not the camera sees the thumb",
    )
    walking_chance: Chance = 0.18
    second_hand_chance: Chance = 0.15
    bystander_chance: Chance = 0.1
    level_chance: Chance = Field(default=0.3, description="Of worn cameras, those that look ahead")
    facing_chance: Chance = Field(default=0.25, description="Cameras that face the person, like a webcam")
    still_chance: Chance = Field(default=0.12, description="Of worn cameras, those that never move")
    video_chance: Chance = Field(default=0.3, description="Episodes with the faults of converted video")
