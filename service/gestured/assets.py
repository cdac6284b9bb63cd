"""Where the shipped model and the demo recording lie, in a checkout and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_IN_WHEEL = _PACKAGE / "models"

MODELS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1] / "models"
DEFAULT_MODEL = MODELS / "default"
DEMO_RECORDING = MODELS / "demo" / "demo.raw"
