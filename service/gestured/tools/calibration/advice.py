"""What to do about a calibration: the camera's settings, warnings, and a recipe for the trainer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from gestured.tools.calibration.calibration import Calibration

USUAL_PALM_PX = 28, 120
DOUBTFUL_TILT_DEGREES = 30
FILTERED_HZ = 50, 520
"""The band in which the sensor can remove flicker."""


class Learnt(BaseModel):
    """The ranges in a manifest's recipe. One that it does not state is `None`."""

    palm_px: tuple[float, float] | None = None
    noise_hz_per_pixel: tuple[float, float] | None = None
    max_hot_pixels: int | None = None
    flicker_chance: float | None = None


@dataclass(frozen=True)
class Advice:
    """`outside` says where the set-up lies outside what the model learnt, and `notes` what is in doubt."""

    camera: dict[str, Any]
    outside: list[str]
    notes: list[str]


def learnt_of(recipe: Mapping[str, Any]) -> Learnt:
    try:
        return Learnt.model_validate(recipe["world"] | recipe["world"]["sensor"])
    except KeyError, TypeError, ValidationError:
        return Learnt()


def advise(found: Calibration, learnt: Learnt) -> Advice:
    camera = {"rotation": found.mount.rotation, "flip": found.mount.flip, "anti_flicker_hz": _band(found)}
    settings = {key: value for key, value in camera.items() if value is not None}
    return Advice(settings, list(_outside(found, learnt)), list(_notes(found, learnt)))


def recipe_text(found: Calibration, learnt: Learnt) -> str:
    """Ranges lie around what was measured, but reach as high as before: dimmer light brings more noise."""
    lines = ["# Written by `gestured calibrate`.", 'extends = "default"']
    smallest, largest = learnt.palm_px or USUAL_PALM_PX
    if palm := found.mount.palm_px:
        sizes = min(round(palm * 0.7), smallest), max(round(palm * 1.3), largest)
        lines += ["", "[world]", f"palm_px = [{sizes[0]:g}, {sizes[1]:g}]  # measured: {palm:.0f}"]
    lines += ["", "[world.sensor]"]
    if (noise := found.noise_hz_per_pixel) is not None:
        low = max(noise / 4, 0.001)
        high = max(2 * noise, learnt.noise_hz_per_pixel[1] if learnt.noise_hz_per_pixel else 0, low)
        lines.append(f"noise_hz_per_pixel = [{low:.3f}, {high:.3f}]  # measured: {noise:.3g}")
    if (hot := found.hot_pixels) is not None:
        lines.append(f"max_hot_pixels = {max(2 * hot, learnt.max_hot_pixels or 0)}  # measured: {hot}")
    if found.flicker_hz:
        chance = max(0.5, learnt.flicker_chance or 0)
        lines.append(f"flicker_chance = {chance}  # measured: flicker at {found.flicker_hz:.0f} Hz")
    return "\n".join(lines) + "\n"


def _band(found: Calibration) -> list[int] | None:
    lowest, highest = FILTERED_HZ
    if not found.flicker_hz or not lowest <= (hz := round(found.flicker_hz)) <= highest:
        return None
    return [max(hz - 10, lowest), min(hz + 10, highest)]


def _outside(found: Calibration, learnt: Learnt) -> Iterator[str]:
    smallest, largest = learnt.palm_px or USUAL_PALM_PX
    if (palm := found.mount.palm_px) is not None and not smallest <= palm <= largest:
        lens = "narrower" if palm < smallest else "wider"
        yield (
            f"A palm is {palm:.0f} pixels long, and the model learnt {smallest:g} to {largest:g}. "
            f"Use a {lens} lens."
        )
    noise, noises = found.noise_hz_per_pixel, learnt.noise_hz_per_pixel
    if noise is not None and noises and noise > noises[1]:
        yield (
            f"The noise is {noise:.3g} events a second for each pixel, and the model learnt up to "
            f"{noises[1]:g}. Add light, lower bias_fo, or train with the file that --recipe writes."
        )
    hot, most = found.hot_pixels, learnt.max_hot_pixels
    if hot is not None and most is not None and hot > most:
        yield f"There are {hot} hot pixels, and the model learnt up to {most}. Keep ignore_hot_pixels on."
    if found.flicker_hz and learnt.flicker_chance == 0:
        yield f"The light flickers at {found.flicker_hz:.0f} Hz, and the model learnt no flicker."


def _notes(found: Calibration, learnt: Learnt) -> Iterator[str]:
    mount = found.mount
    if not found.labels:
        yield "No gesture is labelled, so nothing tells how the camera is mounted. Run a trial with prompts."
    elif mount.rotation is None:
        yield (
            "The model did not see the gestures clearly enough to tell how the camera is mounted. "
            "Check on the page that the hand is in view and in focus, and run another trial."
        )
    else:
        if mount.flip is None:
            why = "its swipes do not tell" if found.swipes else "it has no swipes"
            yield f"Whether the image is mirrored is not known, as {why}. Run a trial with both swipes."
        if (tilt := mount.tilt_degrees or 0) and abs(tilt) > DOUBTFUL_TILT_DEGREES:
            other = (mount.rotation + (-90 if tilt > 0 else 90)) % 360
            yield (
                f"The hands point between two quarter turns, so the rotation could also be {other}. "
                "On the page, the top of the picture should be away from the body."
            )
        if found.unstated and (mount.rotation or mount.flip):
            yield (
                f"{found.unstated} of the recordings do not say how they were turned. "
                "The settings hold if they were made with rotation = 0 and flip = false."
            )
    if learnt.noise_hz_per_pixel is None:
        yield "The model's manifest does not say which sensors it learnt, so this one is not compared."
