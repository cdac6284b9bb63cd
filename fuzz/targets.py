"""Each target hands bytes to one reader. Anything that it raises but a `GesturedError` is a finding."""

import hashlib
import io
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from gestured.assets import DEFAULT_MODEL
from gestured.decisions.recognizer import Recognizer
from gestured.errors import GesturedError
from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.recognition.models import bundle
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Floats
from gestured.recognition.survey import SensorSurvey
from gestured.settings import keys, load_settings
from gestured.sources import raw
from gestured.sources.camera_settings import BIAS_RANGES, read_bias_file
from gestured.sources.formats import Format
from gestured.sources.raw import RawRecording
from gestured.sources.raw_writer import RawEncoder
from gestured.tools.labels import read_labels
from gestured.tools.replay import replay_steps

FORMAT_1_MODEL = Path(__file__).parents[1] / "tests" / "data" / "format1"

_EVT2 = np.array([8 << 28, 1 << 28 | 5 << 11 | 7, 10 << 28, 8 << 28 | 1300, 9 << 22 | 300 << 11], "<u4")
_WORDS = {
    Format.EVT2: _EVT2.tobytes(),
    Format.EVT21: np.column_stack(([0, 0x8001, 0, 0, 4], _EVT2)).astype("<u4").tobytes(),
    Format.EVT3: np.array(
        [0x8000, 0x6005, 7, 0x2805, 0x3020, 0x4F0F, 0x4001, 0x5081, 0x8014], "<u2"
    ).tobytes(),
}
_RAW_SEEDS = [
    *(
        f"% format {name};height=320;width=320\n% end\n".encode() + words + words[-16:] * repeats
        for name, words in _WORDS.items()
        for repeats in (0, 20)
    ),
    *((words + b"\0\0\0\0\x19\0\0\xe0").ljust(96, b"\0") * 2 for words in _WORDS.values()),
    b"% evt 3.0\n% geometry 320x320\n" + np.array([0x8000, *[7, 0x2805, 0x6009] * 30], "<u2").tobytes(),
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
    whole, damage = b"".join(map(_checked_bytes, recording, repeat(recording))), recording.damage
    # Reads this short also keep the decoders from taking sixteen words at a time.
    with patch.object(raw, "CHUNK_BYTES", 24 if suffix in (".raw", ".dat") else 200):
        if (b"".join(events.tobytes() for events in recording), recording.damage) != (whole, damage):
            raise AssertionError("chunking changed the events")


def _checked_bytes(events: Events, recording: RawRecording) -> bytes:
    on_sensor = events["x"].max() < recording.width and events["y"].max() < recording.height
    if not on_sensor or events["p"].view("<u2").max() > 1:
        raise AssertionError("the reader let an impossible event through")
    return events.tobytes()


def _npy(array: Events) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def _events(data: bytes, folder: Path) -> None:
    """Any bytes as an array of events, for all that take one from a user."""
    events = np.frombuffer(data, EVENT_DTYPE, len(data) // EVENT_DTYPE.itemsize)
    survey = SensorSurvey(16, 16)
    survey.add(events)
    survey.figures()
    with suppress(GesturedError):
        RawEncoder(list(Format)[len(data) % 2]).encode(events)
    list(_reader().last_steps())
    list(islice(_reader().steps(events), 40))


@cache
def _reader() -> HandReader:
    return HandReader(Model.load())


def _replay(data: bytes, folder: Path) -> None:
    recording = RawRecording(_written(data, folder / "input.raw"))
    list(islice(replay_steps(recording, _reader()), 40))


@cache
def _files(model: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in model.iterdir() if file.is_file()}


def _manifest_fields(model: Path) -> dict[str, Any]:
    return dict(json.loads(_files(model)[bundle.MANIFEST]), recipe={})


@cache
def _patch_of_events() -> Events:
    events = np.zeros(2000, EVENT_DTYPE)
    events["x"], events["y"] = np.random.default_rng(0).integers(100, SENSOR_SIDE // 2, (2, len(events)))
    return events


def _run_bundle(model: Path, folder: Path, changed: dict[str, bytes]) -> None:
    """A bundle, with these files in place of its own."""
    for name, content in _files(model).items():
        if name in changed or not (folder / name).exists():
            _written(changed.get(name, content), folder / name)
    recognizer = Recognizer(Model.load(folder, "cpu"))
    recognizer.feed(_patch_of_events())
    recognizer.flush()


def _layers(data: bytes, folder: Path) -> None:
    manifest = _manifest_fields(FORMAT_1_MODEL)
    manifest["sha256"][bundle.FLOAT_LAYERS] = hashlib.sha256(data).hexdigest()
    _run_bundle(
        FORMAT_1_MODEL, folder, {bundle.FLOAT_LAYERS: data, bundle.MANIFEST: json.dumps(manifest).encode()}
    )


def _weights(data: bytes, folder: Path) -> None:
    """A sound archive, in which the first byte picks a layer and the rest are repeated as its values."""
    layers = dict(np.load(io.BytesIO(_files(FORMAT_1_MODEL)[bundle.FLOAT_LAYERS])))
    name = sorted(layers)[sum(data[:1]) % len(layers)]
    values = np.resize(np.frombuffer(data[1:], np.uint8), 4 * layers[name].size).view("<f4")
    _layers(_archive(layers | {name: values.reshape(layers[name].shape)}), folder)


def _archive(layers: dict[str, Floats]) -> bytes:
    np.savez(archive := io.BytesIO(), allow_pickle=False, **layers)
    return archive.getvalue()


TARGETS = {
    "raw": Target(
        partial(_recording, ".raw"), 60_000, lambda: _RAW_SEEDS, ["% end\n", "% width ", "\x89HDF"]
    ),
    "dat": Target(
        partial(_recording, ".dat"),
        20_000,
        lambda: [b"% Version 2\n% Width 320\n% Height 320\n\x0c\x08" + bytes(range(4)) + bytes(12)],
    ),
    "csv": Target(
        partial(_recording, ".csv"),
        30_000,
        lambda: [
            b"%geometry:320,320\n1,2,1,30\n4,5,-1,60\n",
            b"type,s,ms,us,x@9,y@9\n1,2.5e-1,3,4,5,6\n",
            b'timestamp;x;y;pol;n\r\n"9";1.0;2;0;a\r\n',
        ],
        ["\ufeff", "sep=", "#", "\t", "|", "\x0b", "\u2028", "\u0663", "99999999999999999"],
    ),
    "npy": Target(
        partial(_recording, ".npy"),
        20_000,
        lambda: [
            _npy(np.zeros(2, EVENT_DTYPE)),
            _npy(np.ones((3, 4), order="F")),
            _npy(np.ones((2, 6), "u2")),
        ],
        ["True", "'<f2'", "'|O'", "-1", "9999999999", "'t_ns'", "(2,)"],
    ),
    "events": Target(
        _events, 5_000, lambda: [np.array([(n, 2, 1, 9000 * n) for n in range(40)], EVENT_DTYPE).tobytes()]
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
        lambda data, folder: _run_bundle(DEFAULT_MODEL, folder, {bundle.MANIFEST: data}),
        10_000,
        lambda: [json.dumps(_manifest_fields(DEFAULT_MODEL)).encode()],
        ["NaN", "1e308", "null", "true", "\\ud800", "[]", "-1"],
    ),
    "layers": Target(_layers, 3_000, lambda: [_archive({"box.bias": np.zeros(4, np.float32)})]),
    "weights": Target(_weights, 200, lambda: [bytes([n]) + np.float32(1e30).tobytes() for n in range(8)]),
}
