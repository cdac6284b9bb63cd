import numpy as np
import pytest

from gestured.sources import raw

HEADERS = {
    "evt2": b"% format EVT2;height=320;width=320\n% end\n",
    "evt21": b"% format EVT21;endianness=little;height=320;width=320\n% end\n",
    "evt3": b"% format EVT3;height=320;width=320\n% end\n",
}
WORD_TYPES = {"evt2": "<u4", "evt21": "<u8", "evt3": "<u2"}


@pytest.fixture(scope="session")
def decode(tmp_path_factory):
    """Saves words as a file and reads it: its events as (t, x, y, p), and the recording."""
    path = tmp_path_factory.mktemp("words") / "words.raw"

    def decode(format, words, *, header=None, tail=b"", chunk_bytes=raw.CHUNK_BYTES, stated=None):
        header = HEADERS[format] if header is None else header
        path.write_bytes(header + np.array(words, WORD_TYPES[format]).tobytes() + tail)
        recording = raw.RawRecording(path, stated)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(raw, "CHUNK_BYTES", chunk_bytes)
            return [row for events in recording for row in events[["t", "x", "y", "p"]].tolist()], recording

    return decode
