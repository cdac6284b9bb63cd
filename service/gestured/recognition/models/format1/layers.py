"""The float layers of a format 1 bundle: the file that holds them, and their arithmetic."""

import io
import zipfile

import numpy as np

from gestured.recognition.step import Floats

MAX_WEIGHT = 1e4
"""Far above any trained weight, and low enough that stages 3 and 5 stay within a float's range."""

Layers = dict[str, Floats]


def unpack_layers(content: bytes, max_bytes: int) -> Layers:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        # zipfile inflates the other methods in one piece, whatever size a member states.
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
            raise ValueError("it is compressed in a way that numpy does not write")
        if sum(each.file_size for each in members) > max_bytes:
            raise ValueError(f"unpacked, it is over the limit of {max_bytes >> 20} MiB")
        layers = {}
        for member in members:
            with archive.open(member) as file:
                values = np.lib.format.read_array(file, allow_pickle=False)
            name = member.filename.removesuffix(".npy")
            if values.dtype.kind != "f" or not (np.abs(values) <= MAX_WEIGHT).all():
                raise ValueError(f"{name[:40]!r} must hold floats from -{MAX_WEIGHT:g} to {MAX_WEIGHT:g}")
            layers[name] = values.astype(np.float32)
    return layers


def pack_layers(layers: Layers) -> bytes:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **layers)
    return content.getvalue()


def dense(layers: Layers, name: str, inputs: Floats) -> Floats:
    return inputs @ layers[f"{name}.weight"] + layers[f"{name}.bias"]


def class_chances(layers: Layers, vector: Floats) -> Floats:
    logits = dense(layers, "classes", vector)
    odds: Floats = np.exp(logits - logits.max())
    odds /= odds.sum()
    return odds


def next_state(layers: Layers, features: Floats, state: Floats) -> Floats:
    """One step of the gated recurrent unit."""
    vector = np.maximum(dense(layers, "embed", features), 0)
    fresh, held, size = dense(layers, "input", vector), dense(layers, "recurrent", state), len(state)
    gates = np.tanh((fresh[: 2 * size] + held[: 2 * size]) / 2) / 2 + 0.5
    proposal = np.tanh(fresh[2 * size :] + gates[:size] * held[2 * size :])
    return (proposal + gates[size:] * (state - proposal)).astype(np.float32, copy=False)
