"""Inputs that once hung a reader, filled the memory or ended in a traceback."""

import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from fuzz.targets import TARGETS
from gestured.assets import DEFAULT_MODEL
from gestured.errors import GesturedError, ModelError
from gestured.recognition.models import bundle
from gestured.server.web.listener import listen
from gestured.settings import SettingsError


@pytest.mark.parametrize("name", sorted(set(TARGETS) - {"layers", "weights"}))
def test_each_fuzzer_starts_from_an_input_that_its_reader_accepts(name, tmp_path):
    accepted = 0
    for seed in TARGETS[name].seeds():
        with suppress(GesturedError):
            TARGETS[name].read(seed, tmp_path)
            accepted += 1
    assert accepted


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(b"port" + b".a" * 400_000 + b" = 1", "32 dotted parts", id="long key"),
        pytest.param(b"[port" + b""" . "a,=" .'b'""" * 20 + b"]", "32 dotted parts", id="long quoted key"),
        pytest.param(b"port = 0x" + b"f" * 5000, "port in .* cannot be", id="long number"),
        pytest.param(b"port = '" + b"x" * 500_000 + b"'", "port in .* cannot be 'xx", id="long text"),
        pytest.param(b"origins = [" + b"1," * 5000 + b"]", "origins in", id="many faults"),
        pytest.param(b'trials = "a\\u0000"', "NUL", id="NUL in a path"),
    ],
)
def test_a_config_is_refused_briefly(content, message, tmp_path):
    with pytest.raises(SettingsError, match=message) as refused:
        TARGETS["config"].read(content, tmp_path)
    assert len(str(refused.value)) < 3000


@pytest.mark.parametrize("host", ["127.0.0.1\0", "\u00e9" * 100])
def test_a_host_that_cannot_be_spelled_is_refused(host):
    with pytest.raises(GesturedError, match="not a host name"):
        listen(host, 0)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_weights_that_would_overflow_are_refused(value, tmp_path):
    with pytest.raises(ModelError, match="must hold floats from"):
        TARGETS["weights"].read(b"\0" + np.float32(value).tobytes(), tmp_path)


@pytest.mark.parametrize(("method", "message"), [(zipfile.ZIP_DEFLATED, "limit"), (zipfile.ZIP_BZIP2, "way")])
def test_layers_that_would_inflate_without_bound_are_refused(method, message, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_FILE_BYTES", 1000)
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        archive.writestr("box.bias.npy", bytes(1001))
    with pytest.raises(ModelError, match=message):
        TARGETS["layers"].read(content.getvalue(), tmp_path)


@pytest.mark.parametrize(
    ("change", "message"), [({"decay": 1e308}, "decay"), ({"name": "n" * 2**20}, "1 MiB")]
)
def test_a_manifest_beyond_the_limits_is_refused(change, message, tmp_path):
    fields = json.loads((DEFAULT_MODEL / bundle.MANIFEST).read_text()) | change
    with pytest.raises(ModelError, match=message):
        TARGETS["manifest"].read(json.dumps(fields).encode(), tmp_path)
