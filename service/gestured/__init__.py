"""Thumb swipes and pinches from a GenX320 event camera."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gestured.decisions.recognizer import Recognizer
    from gestured.decisions.trigger import Gesture
    from gestured.sources.raw import read_raw

    __version__: str

__all__ = ["Gesture", "Recognizer", "__version__", "read_raw"]

_HOMES = {
    "Gesture": "gestured.decisions.trigger",
    "Recognizer": "gestured.decisions.recognizer",
    "read_raw": "gestured.sources.raw",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `gestured --help` loads neither numpy nor ONNX Runtime."""
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
