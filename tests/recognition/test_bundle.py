import json

import pytest

from gestured.errors import ModelError
from gestured.recognition.models.bundle import Bundle, read_bundle, write_bundle
from gestured.recognition.models.model import Model

GRAPHS = {name: name.encode() for name in ("locator.onnx", "boxes.onnx", "features.onnx", "head.onnx")}


@pytest.fixture
def folder(tmp_path, manifest):
    write_bundle(tmp_path, Bundle(manifest, GRAPHS))
    return tmp_path


def test_a_bundle_reads_back(folder, manifest):
    bundle = read_bundle(folder)
    assert bundle.graphs == GRAPHS
    assert bundle.manifest.model_copy(update={"sha256": {}}) == manifest


@pytest.mark.parametrize("name", ["manifest.json", *GRAPHS])
def test_an_altered_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes(b"altered")
    with pytest.raises(ModelError, match=name):
        read_bundle(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=f"it has no {name}"):
        read_bundle(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "version 3.*Upgrade"),
        ({"published": ["wave"]}, "'wave'"),
        ({"mirrors": {"swipe_left": "wave"}}, "'wave'"),
        ({"design": "other"}, "design"),
        ({"hands": 3}, "hands"),
        ({"threshold": 65}, "threshold"),
        ({"step_us": 80_001}, "multiples"),
    ],
)
def test_a_manifest_that_cannot_be_used_is_refused(folder, change, message):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        read_bundle(folder)


def test_a_manifest_that_names_no_design_is_of_one_tracked_hand(folder):
    path = folder / "manifest.json"
    fields = json.loads(path.read_text())
    path.write_text(json.dumps({key: fields[key] for key in fields.keys() - {"design", "hands"}}))
    manifest = read_bundle(folder).manifest
    assert (manifest.design, manifest.hands) == ("tracked", 1)


def test_graphs_that_do_not_load_are_refused(folder):
    with pytest.raises(ModelError, match="does not run"):
        Model.load(folder)
