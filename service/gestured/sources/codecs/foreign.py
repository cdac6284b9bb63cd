"""Knows other kinds of file by their first bytes, so that none is read as a dump of events."""

import re

from gestured.sources.damage import RecordingError

_EXPORT = "export its events as a CSV with the columns x,y,p,t, or as a .npy array"
_UNPACK = "unpack it, and give the recording inside"
_WRONG_FILE = "give a recording of events"

_KINDS = (
    (rb"\x89HDF\r\n\x1a\n", "an HDF5 file, which needs the vendor's codec", "use the .raw recording"),
    (rb"#!AER-DAT", "an AEDAT file, iniVation's format", _EXPORT),
    (rb"Event Stream", "an Event Stream (.es) file", _EXPORT),
    (rb"#ROSBAG |\x89MCAP", "a ROS bag", _EXPORT),
    (rb"MATLAB \d", "a MATLAB file", _EXPORT),
    (rb"PAR1\x15|ARROW1", "a Parquet or Arrow table", _EXPORT),
    (rb"\x80[\x04\x05]\x95.{4}\0{4}", "a Python pickle", _EXPORT),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the recording with `git lfs pull`"),
    (rb"/annex/objects/", "a git-annex pointer", "fetch the recording with `git annex get`"),
    (rb"PK\x03\x04", "a ZIP archive, as .zip, .npz and .xlsx files are", f"{_UNPACK}, or {_EXPORT}"),
    (rb"\x1f\x8b\x08[\0\x08].{4}[\0\x02\x04][\0\x03\x0b\xff]", "a gzip archive", _UNPACK),
    (rb"\xfd7zXZ\0|\x28\xb5\x2f\xfd|BZh\d1AY|7z\xbc\xaf|Rar!\x1a|.{257}ustar", "an archive", _UNPACK),
    (rb"\x89PNG\r\n|GIF8[79]a|\xff\xd8\xff.{3}(?:JFIF|Exif)", "a picture", _WRONG_FILE),
    (rb"%PDF-\d", "a PDF document", _WRONG_FILE),
    (rb".{4}ftyp|RIFF.{4}AVI |\x1a\x45\xdf\xa3", "a video", "give it its suffix, and use `gestured convert`"),
    (rb"(?i:\s{0,9}<!doctype html|\s{0,9}<html)", "a web page", "download the recording itself"),
)


def refuse_foreign(start: bytes) -> None:
    for signature, kind, remedy in _KINDS:
        if re.match(signature, start, re.DOTALL):
            raise RecordingError(f"this is {kind}; {remedy}")
