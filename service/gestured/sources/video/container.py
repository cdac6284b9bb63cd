"""Checks a video file's outline, which FFmpeg does not: that it is one, and that it is whole."""

import os
from typing import BinaryIO

from gestured.sources.damage import RecordingError

_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"wide", b"free", b"skip")
_MAX_BOXES = 100_000
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"


def missing_bytes(file: BinaryIO) -> int:
    """How much shorter the file is than it says. A stream that states no length counts as whole.

    Anything else is refused, since FFmpeg would follow a playlist to other files and hosts.
    """
    size = os.fstat(file.fileno()).st_size
    start = file.read(256)
    if start[4:8] in _MP4_BOXES:
        stated = _mp4_length(file, size)
    elif start.startswith(_MATROSKA):
        stated = _matroska_length(start)
    elif start.startswith(b"RIFF") and start[8:12] == b"AVI ":
        stated = 8 + int.from_bytes(start[4:8], "little")
    elif start.startswith(b"version https://git-lfs"):
        raise RecordingError("a Git LFS pointer, not the video; fetch it with `git lfs pull`")
    elif start:
        raise RecordingError("not an MP4, QuickTime, WebM, Matroska or AVI video; save it again as .mp4")
    else:
        raise RecordingError("the file is empty; record or copy it again")
    return max(stated - size, 0)


def _mp4_length(file: BinaryIO, size: int) -> int:
    end = 0
    for _ in range(_MAX_BOXES):
        file.seek(min(end, size))
        box = file.read(16)
        length = int.from_bytes(box[:4])
        length = int.from_bytes(box[8:]) if length == 1 else length
        # Phones append data of their own, which is no box and states no length.
        if length < 8 or (end + length > size and box[4:8] not in _MP4_BOXES):
            break
        end += length
    return end


def _matroska_length(start: bytes) -> int:
    field = start.partition(_SEGMENT)[2]
    if not field:
        return 0
    width = 9 - field[0].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(field[:width]) & unknown
    return 0 if length == unknown else len(start) - len(field) + width + length
