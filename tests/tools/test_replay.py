import pytest

from gestured.sources.damage import RecordingError
from gestured.tools.replay import find_recordings


def test_folders_are_searched_in_order_and_files_stay_as_given(tmp_path):
    (tmp_path / "ann").mkdir()
    for name in ("b.RAW", "ann/a.raw", "ann/a.labels.csv", "ann/._a.raw"):
        (tmp_path / name).touch()
    found = find_recordings(["./dump.bin", str(tmp_path)])
    assert found == ["./dump.bin", f"{tmp_path}/ann/a.raw", f"{tmp_path}/b.RAW"]


def test_a_folder_with_no_recording_is_refused(tmp_path):
    with pytest.raises(RecordingError, match=r"no \.raw file"):
        find_recordings([str(tmp_path)])
