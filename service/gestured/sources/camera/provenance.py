"""What a recording's header says of the camera and the model that it was made with."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gestured import __version__
from gestured.sources.camera.pixels import Orientation
from gestured.sources.camera_settings import CameraSettings

if TYPE_CHECKING:
    from gestured.recognition.models.bundle import Manifest

_LISTED_MASKED_PIXELS = 1000
"""A longer list would not fit a header."""

_CONTROLS = {"rate_limit_mev_s", "anti_flicker_hz", "trail_filter_ms", "trail_filter_type"}


@dataclass(frozen=True, slots=True)
class CameraSetup:
    """`unset` names the controls that the camera lacks or refused."""

    serial: str
    bus: str
    settings: CameraSettings
    unset: tuple[str, ...]


def provenance(setup: CameraSetup | None, manifest: Manifest) -> dict[str, Any]:
    """As JSON. `camera` is `None` where the events come from a file."""
    digest = hashlib.sha256(json.dumps(manifest.sha256, sort_keys=True).encode()).hexdigest()[:16]
    model = {"name": manifest.name, "digest": digest}
    return {"gestured": __version__, "camera": setup and _camera(setup), "model": model}


def header_lines(setup: CameraSetup | None, manifest: Manifest) -> dict[str, str]:
    """The same, as comments for `RawWriter`. OpenEB knows the key `serial_number`."""
    lines = {"gestured_setup": json.dumps(provenance(setup, manifest))}
    if setup and setup.serial.isprintable() and setup.serial:
        lines["serial_number"] = setup.serial
    return lines


def recorded_orientation(header: Mapping[str, str]) -> Orientation | None:
    """How the sensor's image was turned before it was saved, if the header says so."""
    try:
        camera = json.loads(header["gestured_setup"])["camera"]
        settings = CameraSettings(rotation=camera["rotation"], flip=camera["flip"])
    except KeyError, TypeError, ValueError, RecursionError:
        return None
    return Orientation(settings.rotation, settings.flip)


def _camera(setup: CameraSetup) -> dict[str, Any]:
    settings = setup.settings
    return {
        "serial": setup.serial,
        "bus": setup.bus,
        "rotation": settings.rotation,
        "flip": settings.flip,
        "biases": settings.all_biases,
        **settings.model_dump(mode="json", include=_CONTROLS),
        "masked_pixels": [list(pixel) for pixel in settings.masked_pixels[:_LISTED_MASKED_PIXELS]],
        "masked_pixel_count": len(settings.masked_pixels),
        "unset": list(setup.unset),
    }
