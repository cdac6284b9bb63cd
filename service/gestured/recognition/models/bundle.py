"""A model bundle: a folder with a manifest and a graph for each of stages 2 to 5."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gestured.errors import ModelError
from gestured.recognition.models.format1.layers import Layers, pack_layers, unpack_layers
from gestured.recognition.surface import SurfaceSpec

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
LOCATOR_GRAPH, BOX_GRAPH, FEATURE_GRAPH, HEAD_GRAPH = (
    "locator.onnx",
    "boxes.onnx",
    "features.onnx",
    "head.onnx",
)
FLOAT_LAYERS = "layers.npz"
FILES = {
    1: (LOCATOR_GRAPH, FEATURE_GRAPH, FLOAT_LAYERS),
    2: (LOCATOR_GRAPH, BOX_GRAPH, FEATURE_GRAPH, HEAD_GRAPH),
}
"""What lies beside the manifest, in each format."""

MAX_FILE_BYTES = 64 << 20
MAX_MANIFEST_BYTES = 1 << 20

DesignName = Literal["tracked", "helios"]
"""Whether hands are followed and remembered, or each step is read afresh as in the papers."""


class Manifest(BaseModel):
    """What the runtime must know of a model, and where the model came from."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    name: str
    design: DesignName = "tracked"
    hands: Literal[1, 2] = Field(default=1, description="How many the tracked design follows at once")
    window_us: int
    step_us: int
    decay: float = Field(le=1000)
    channels: int = Field(multiple_of=2)
    crop_size: int = Field(ge=8, le=320)
    crop_palms: float = Field(default=0.84, ge=0.1, le=10, description="The crop's side, in palm lengths")
    memory_steps: int = Field(ge=1, le=256, description="A hand unseen for so many steps is forgotten")
    classes: tuple[str, ...]
    published: tuple[str, ...] = Field(min_length=1)
    mirrors: dict[str, str] = Field(description="What a class becomes in a mirror, if not itself")
    threshold: float = Field(gt=0, lt=1)
    mount: dict[str, float]
    recipe: dict[str, Any]
    seed: int
    sha256: dict[str, str]

    @property
    def surface(self) -> SurfaceSpec:
        return SurfaceSpec(self.window_us, self.step_us, self.decay, self.channels // 2)

    @property
    def in_mirror(self) -> list[int]:
        """For each class, the index of the class that it becomes in a mirror."""
        return [self.classes.index(self.mirrors.get(name, name)) for name in self.classes]

    @model_validator(mode="after")
    def _check_consistent(self) -> Self:
        if strangers := set(self.published) - set(self.classes):
            raise ValueError(f"published gestures {sorted(strangers)} are not among the classes")
        if strangers := {*self.mirrors, *self.mirrors.values()} - set(self.classes):
            raise ValueError(f"mirrors {sorted(strangers)} are not among the classes")
        self.surface.check()
        return self


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    graphs: dict[str, bytes]
    """By the name of their file."""
    layers: Layers = field(default_factory=dict)
    """In format 1, the weights of stages 3 and 5."""


def read_bundle(folder: Path) -> Bundle:
    """Read a bundle, and refuse one that is incomplete, altered or of a newer format."""
    manifest = _read_manifest(folder)
    files = {name: _read(folder, name) for name in FILES[manifest.format_version]}
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest.sha256.get(name):
            raise ModelError(
                f"{folder / name} does not match its hash in {MANIFEST}: it is damaged or was altered. "
                "Copy or export the bundle again"
            )
    try:
        layers = unpack_layers(files.pop(FLOAT_LAYERS), MAX_FILE_BYTES) if FLOAT_LAYERS in files else {}
    except Exception as error:
        raise ModelError(f"{folder / FLOAT_LAYERS} is unreadable ({error}). Export it again") from error
    return Bundle(manifest, files, layers)


def write_bundle(folder: Path, bundle: Bundle) -> None:
    """Write a bundle, with the hashes of its files in its manifest."""
    files = bundle.graphs | ({FLOAT_LAYERS: pack_layers(bundle.layers)} if bundle.layers else {})
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files[MANIFEST] = (
        bundle.manifest.model_copy(update={"sha256": hashes}).model_dump_json(indent=2).encode() + b"\n"
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _read(folder: Path, name: str, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    path = folder / name
    if not path.is_file():
        raise ModelError(f"{folder} is not a model bundle: it has no {name}. Give a bundle's folder")
    if path.stat().st_size > max_bytes:
        raise ModelError(f"{path} is over the limit of {max_bytes >> 20} MiB. Export the bundle again")
    return path.read_bytes()


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        fields = json.loads(_read(folder, MANIFEST, MAX_MANIFEST_BYTES))
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is not valid JSON ({error}). Copy or export the bundle again") from error
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if version not in list(FILES):
        raise ModelError(
            f"{path} has format version {str(version)[:40]}, and this release reads versions 1 to "
            f"{FORMAT_VERSION}. Upgrade gestured, or export the bundle with this release"
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        faults = "; ".join(" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()[:10])
        raise ModelError(f"{path} is not a valid manifest: {faults}") from error
