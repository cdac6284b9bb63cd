"""Each target hands bytes to one reader. Anything that it raises but a `GesturedError` is a finding."""

import hashlib
import io
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from gestured.assets import DEFAULT_MODEL
from gestured.decisions.recognizer import Recognizer
from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.recognition.models import bundle
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Floats
from gestured.settings import keys, load_settings
from gestured.sources.camera_settings import BIAS_RANGES, read_bias_file
from gestured.sources.formats import Format
from gestured.sources.raw import RawRecording
from gestured.tools.labels import read_labels
from gestured.tools.replay import replay_steps

_EVT2 = np.array([8 << 28, 1 << 28 | 5 << 11 | 7, 10 << 28, 8 << 28 | 1300, 9 << 22 | 300 << 11], "<u4")
_WORDS = {
    Format.EVT2: _EVT2.tobytes(),
    Format.EVT21: np.column_stack(([0, 0x8001, 0, 0, 4], _EVT2)).astype("<u4").tobytes(),
    Format.EVT3: np.array(
        [0x8000, 0x6005, 7, 0x2805, 0x3020, 0x4F0F, 0x4001, 0x5081, 0x8014], "<u2"
    ).tobytes(),
}
_RAW_SEEDS = [
    *(f"% format {name};height=320;width=320\n% end\n".encode() + words for name, words in _WORDS.items()),
    b"% evt 3.0\r\n% system_ID 49\r\n" + _WORDS[Format.EVT3],
    b"% evt 2.1\n% endianness legacy\n% geometry 320x320\n% plugin_name genx320\n" + _WORDS[Format.EVT21],
]
_CONFIG_SEEDS = [
    b'token = "0123456789abcdef"\nhost = "::"\nport = 1\norigins = ["https://a.b:443/"]\nthreshold = 0.5\n',
    b'model = "m"\n[camera]\nrotation = 90\nanti_flicker_hz = [90, 130]\nmasked_pixels = [[1, 2]]\n',
    b'camera.biases = { bias_fo = 34 }\ncamera.bias_file = "input.toml"\ncamera.standby_after_s = 1e3\n',
]


@dataclass(frozen=True)
class Target:
    """`read` may write in the folder that it is given. `words` are worth splicing into inputs."""

    read: Callable[[bytes, Path], object]
    runs: int
    seeds: Callable[[], list[bytes]]
    words: list[str] = field(default_factory=list)


def _written(data: bytes, path: Path) -> Path:
    """Writing over a file is several times as fast as emptying or replacing it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, data)
        os.ftruncate(descriptor, len(data))
    finally:
        os.close(descriptor)
    return path


def _recording(suffix: str, data: bytes, folder: Path) -> None:
    format = [None, None, *Format][len(data) % 5]
    recording = RawRecording(_written(data, folder / f"input{suffix}"), format)
    for events in recording:
        on_sensor = events["x"].max() < recording.width and events["y"].max() < recording.height
        if not on_sensor or events["p"].view("<u2").max() > 1:
            raise AssertionError("the reader let an impossible event through")


@cache
def _reader() -> HandReader:
    return HandReader(Model.load())


def _replay(data: bytes, folder: Path) -> None:
    recording = RawRecording(_written(data, folder / "input.raw"))
    list(islice(replay_steps(recording, _reader()), 40))


@cache
def _shipped(name: str) -> bytes:
    return (DEFAULT_MODEL / name).read_bytes()


def _manifest_fields() -> dict[str, object]:
    return dict(json.loads(_shipped(bundle.MANIFEST)), recipe={})


@cache
def _patch_of_events() -> Events:
    events = np.zeros(2000, EVENT_DTYPE)
    events["x"], events["y"] = np.random.default_rng(0).integers(100, SENSOR_SIDE // 2, (2, len(events)))
    return events


def _run_bundle(folder: Path, files: dict[str, bytes]) -> None:
    """The shipped bundle, with these files in place of its own."""
    for name in (bundle.LOCATOR_GRAPH, bundle.FEATURE_GRAPH, bundle.FLOAT_LAYERS, bundle.MANIFEST):
        if name in files or not (folder / name).exists():
            _written(files.get(name, _shipped(name)), folder / name)
    recognizer = Recognizer(Model.load(folder, "cpu"))
    recognizer.feed(_patch_of_events())
    recognizer.flush()


def _layers(data: bytes, folder: Path) -> None:
    manifest = json.loads(_shipped(bundle.MANIFEST))
    manifest["sha256"][bundle.FLOAT_LAYERS] = hashlib.sha256(data).hexdigest()
    _run_bundle(folder, {bundle.FLOAT_LAYERS: data, bundle.MANIFEST: json.dumps(manifest).encode()})


def _weights(data: bytes, folder: Path) -> None:
    """A sound archive, in which the first byte picks a layer and the rest are repeated as its values."""
    layers = dict(np.load(io.BytesIO(_shipped(bundle.FLOAT_LAYERS))))
    name = sorted(layers)[sum(data[:1]) % len(layers)]
    values = np.resize(np.frombuffer(data[1:], np.uint8), 4 * layers[name].size).view("<f4")
    _layers(_archive(layers | {name: values.reshape(layers[name].shape)}), folder)


def _archive(layers: dict[str, Floats]) -> bytes:
    np.savez(archive := io.BytesIO(), allow_pickle=False, **layers)
    return archive.getvalue()


TARGETS = {
    "raw": Target(
        partial(_recording, ".raw"), 120_000, lambda: _RAW_SEEDS, ["% end\n", "% width ", "\x89HDF"]
    ),
    "dat": Target(
        partial(_recording, ".dat"),
        20_000,
        lambda: [b"% Version 2\n% Width 320\n% Height 320\n\x0c\x08" + bytes(range(4)) + bytes(12)],
    ),
    "csv": Target(
        partial(_recording, ".csv"),
        60_000,
        lambda: [b"%geometry:320,320\n1,2,1,30\n4,5,-1,60\n", b'timestamp;x;y;pol;n\r\n"9";1.0;2;0;a\r\n'],
        ["\ufeff", "sep=", "#", "\t", "|", "\x0b", "\u2028", "\u0663", "99999999999999999"],
    ),
    "replay": Target(_replay, 2_000, lambda: [seed + seed[-16:] * 8 for seed in _RAW_SEEDS]),
    "labels": Target(
        lambda data, folder: read_labels(_written(data, folder / "input.csv"), ["pinch", "swipe_left"]),
        400_000,
        lambda: [
            b"gesture,start_us,end_us\npinch,1,2\n",
            b'x\nEnd us;gesture;start_us\n1.5E+1;"Swipe left";1 000\n',
        ],
        ["\ufeff", "#", "\t", "|", "\u2019", "\u0663", ".000", "e17"],
    ),
    "biases": Target(
        lambda data, folder: read_bias_file(_written(data, folder / "input.bias")),
        330_000,
        lambda: [b"% a comment\n34 % bias_fo\n0x2f % bias_diff\n"],
        list(BIAS_RANGES),
    ),
    "config": Target(
        lambda data, folder: load_settings(_written(data, folder / "input.toml")),
        60_000,
        lambda: _CONFIG_SEEDS,
        [*(key.rpartition(".")[2] for key in keys()), "nan", "inf", "true", "0x", "\\u0000", "2020-01-01"],
    ),
    "manifest": Target(
        lambda data, folder: _run_bundle(folder, {bundle.MANIFEST: data}),
        10_000,
        lambda: [json.dumps(_manifest_fields()).encode()],
        ["NaN", "1e308", "null", "true", "\\ud800", "[]", "-1"],
    ),
    "layers": Target(_layers, 3_000, lambda: [_archive({"box.bias": np.zeros(4, np.float32)})]),
    "weights": Target(_weights, 200, lambda: [bytes([n]) + np.float32(1e30).tobytes() for n in range(8)]),
}
