"""A model bundle: a folder with two graphs, the float layers and a manifest."""

import hashlib
import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gestured.errors import ModelError
from gestured.recognition.surface import SurfaceSpec

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
LOCATOR_GRAPH = "locator.onnx"
FEATURE_GRAPH = "features.onnx"
FLOAT_LAYERS = "layers.npz"
MAX_FILE_BYTES = 64 << 20
MAX_MANIFEST_BYTES = 1 << 20
MAX_WEIGHT = 1e4
"""Far above any trained weight, and low enough that stages 3 and 5 stay within a float's range."""

Floats = NDArray[np.float32]

Design = Literal["tracked", "helios"]
"""Whether hands are followed and remembered, or each step is read afresh as in the papers."""


class Manifest(BaseModel):
    """What the runtime must know of a model, and where the model came from."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    name: str
    design: Design = "tracked"
    hands: Literal[1, 2] = Field(default=1, description="How many the tracked design follows at once")
    window_us: int
    step_us: int
    decay: float = Field(le=1000)
    channels: int = Field(multiple_of=2)
    crop_size: int = Field(ge=8, le=320)
    memory_steps: int = Field(ge=1, le=64, description="A hand unseen for so many steps is forgotten")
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
    locator_graph: bytes
    feature_graph: bytes
    layers: dict[str, Floats]


def read_bundle(folder: Path) -> Bundle:
    """Read a bundle, and refuse one that is incomplete, altered or of a newer format."""
    manifest = _read_manifest(folder)
    files = {name: _read(folder, name) for name in (LOCATOR_GRAPH, FEATURE_GRAPH, FLOAT_LAYERS)}
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest.sha256.get(name):
            raise ModelError(
                f"{folder / name} does not match its hash in {MANIFEST}: it is damaged or was altered. "
                "Copy or export the bundle again"
            )
    try:
        layers = _unpack_layers(files[FLOAT_LAYERS])
    except Exception as error:
        raise ModelError(f"{folder / FLOAT_LAYERS} is unreadable ({error}). Export it again") from error
    return Bundle(manifest, files[LOCATOR_GRAPH], files[FEATURE_GRAPH], layers)


def write_bundle(folder: Path, bundle: Bundle) -> None:
    """Write a bundle, with the hashes of its files in its manifest."""
    layers = io.BytesIO()
    np.savez(layers, allow_pickle=False, **bundle.layers)
    files = {
        LOCATOR_GRAPH: bundle.locator_graph,
        FEATURE_GRAPH: bundle.feature_graph,
        FLOAT_LAYERS: layers.getvalue(),
    }
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files[MANIFEST] = (
        bundle.manifest.model_copy(update={"sha256": hashes}).model_dump_json(indent=2).encode() + b"\n"
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _unpack_layers(content: bytes) -> dict[str, Floats]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        # zipfile inflates the other methods in one piece, whatever size a member states.
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
            raise ValueError("it is compressed in a way that numpy does not write")
        if sum(each.file_size for each in members) > MAX_FILE_BYTES:
            raise ValueError(f"unpacked, it is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        layers = {}
        for member in members:
            with archive.open(member) as file:
                values = np.lib.format.read_array(file, allow_pickle=False)
            name = member.filename.removesuffix(".npy")
            if values.dtype.kind != "f" or not (np.abs(values) <= MAX_WEIGHT).all():
                raise ValueError(f"{name[:40]!r} must hold floats from -{MAX_WEIGHT:g} to {MAX_WEIGHT:g}")
            layers[name] = values.astype(np.float32)
    return layers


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
    if version != FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {str(version)[:40]}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade gestured, or export the bundle with this release"
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        faults = "; ".join(" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()[:10])
        raise ModelError(f"{path} is not a valid manifest: {faults}") from error
