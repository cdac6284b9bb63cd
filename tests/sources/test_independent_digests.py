"""The reader against recordings and digests that other software made."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from gestured.errors import GesturedError
from gestured.sources import raw

RECORDINGS = Path(__file__).parents[3] / "shared" / "recordings"
if not RECORDINGS.is_dir():
    pytest.skip("the independent recordings are not beside this checkout", allow_module_level=True)

EXPECTED = json.loads((RECORDINGS / "formats" / "expected.json").read_text())


def count_and_digest(path):
    chunks = list(raw.read_raw(path))
    if not chunks:
        return 0, None
    events = np.concatenate(chunks)
    rows = np.column_stack((events["t"] - events["t"][0], events["x"], events["y"], events["p"]))
    return len(events), hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest()


@pytest.mark.parametrize("chunk_bytes", [raw.CHUNK_BYTES, 1000])
@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" not in EXPECTED[name]])
def test_each_spelling_gives_its_digest(name, chunk_bytes, monkeypatch):
    monkeypatch.setattr(raw, "CHUNK_BYTES", chunk_bytes)
    expected = EXPECTED[name]
    assert count_and_digest(RECORDINGS / "formats" / name) == (expected["events"], expected["sha256"])


@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" in EXPECTED[name]])
def test_unreadable_files_are_refused_by_name(name):
    with pytest.raises(GesturedError, match=name):
        raw.read_raw(RECORDINGS / "formats" / name)


def test_a_real_genx320_clip_gives_the_digest_of_openeb():
    digest = "7bc0e25cb9c41f41a7585ec1354e56db1b5ec741b7ab7d243e6f0c416571e0dd"
    assert count_and_digest(RECORDINGS / "real" / "genx320_hummingbirds.raw") == (116_483, digest)
