"""Sets the sensor's own controls. Kits differ, so one that is absent or refused is only reported."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gestured.sources.camera_settings import CameraSettings


def apply_controls(device: Any, settings: CameraSettings) -> list[str]:
    """What could not be set, and why."""
    wanted: list[tuple[str, str, Callable[[Any], bool]]] = [
        (name, "get_i_ll_biases", partial(_bias, name, value)) for name, value in settings.all_biases.items()
    ]
    if rate := settings.rate_limit_mev_s:
        wanted.append(("rate_limit_mev_s", "get_i_erc_module", partial(_rate_limit, rate)))
    if band := settings.anti_flicker_hz:
        wanted.append(("anti_flicker_hz", "get_i_antiflicker_module", partial(_anti_flicker, band)))
    if trail_ms := settings.trail_filter_ms:
        trail = partial(_trail_filter, settings.trail_filter_type, trail_ms)
        wanted.append(("trail_filter_ms", "get_i_event_trail_filter_module", trail))
    return [f"{name} ({why})" for name, getter, apply in wanted if (why := _refusal(device, getter, apply))]


def _refusal(device: Any, getter: str, apply: Callable[[Any], bool]) -> str | None:
    try:
        if (facility := getattr(device, getter)()) is None:
            return "this camera has no such control"
        return None if apply(facility) else "the camera refused it"
    except Exception as error:
        return one_line(error)


def one_line(error: Exception) -> str:
    """OpenEB's messages span lines, between rules of dashes."""
    return " ".join(word for word in str(error).split() if word.strip("-")) or type(error).__name__


def _accepted(*results: bool | None) -> bool:
    return False not in results


def _bias(name: str, value: int, biases: Any) -> bool:
    return _accepted(biases.set(name, value))


def _rate_limit(mev_s: float, module: Any) -> bool:
    return _accepted(module.set_cd_event_rate(round(mev_s * 1e6))) and _accepted(module.enable(True))


def _anti_flicker(band_hz: tuple[int, int], module: Any) -> bool:
    return _accepted(
        module.set_frequency_band(*band_hz), module.set_filtering_mode(module.AntiFlickerMode.BandStop)
    ) and _accepted(module.enable(True))


def _trail_filter(kind: str, threshold_ms: int, module: Any) -> bool:
    return _accepted(
        module.set_type(getattr(module.Type, kind.upper())), module.set_threshold(threshold_ms * 1000)
    ) and _accepted(module.enable(True))
