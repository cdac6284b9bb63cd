"""Where the shipped models and the demo recording lie, in a checkout and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_IN_WHEEL = _PACKAGE / "models"

MODELS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1] / "models"
DEFAULT_MODEL = MODELS / "default"
DEMO_RECORDING = MODELS / "demo" / "demo.raw"


def find_model(given: str | Path | None, folder: Path = Path()) -> Path:
    """The folder of a bundle, from a path that starts at `folder`, or else from a shipped model's name."""
    if given is None:
        return DEFAULT_MODEL
    path = folder / given
    return MODELS / given if str(given) in shipped_models() and not path.exists() else path


def shipped_models() -> list[str]:
    return sorted(manifest.parent.name for manifest in MODELS.glob("*/manifest.json"))
