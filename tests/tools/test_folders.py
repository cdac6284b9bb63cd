import pytest

from gestured.sources.damage import RecordingError
from gestured.tools.folders import find_recordings


def test_folders_are_searched_in_order_and_files_stay_as_given(tmp_path):
    (tmp_path / "ann").mkdir()
    for name in ("b.RAW", "ann/a.raw", "ann/a.labels.csv", "ann/._a.raw"):
        (tmp_path / name).touch()
    found = find_recordings(["./dump.bin", str(tmp_path)])
    assert found == ["./dump.bin", f"{tmp_path}/ann/a.raw", f"{tmp_path}/b.RAW"]


def test_a_folder_with_no_recording_is_refused(tmp_path):
    with pytest.raises(RecordingError, match=r"no \.raw file"):
        find_recordings([str(tmp_path)])


def test_a_folder_gives_each_take_once_and_only_labelled_csv_files(tmp_path):
    wanted = ["a.raw", "b_cd.dat", "c.csv", "d.MOV"]
    others = ["a.csv", "a.mp4", "a_cd.dat", "a.labels.csv", "b_trigger.dat", "c.labels.csv", "notes.csv"]
    for name in wanted + others:
        (tmp_path / name).touch()
    assert find_recordings([str(tmp_path)]) == [str(tmp_path / name) for name in wanted]


def test_links_are_followed_once_and_hidden_folders_are_not(tmp_path):
    for name in ("trials/bob/b.raw", "disk/ann/a.raw", "trials/.Trash-1000/files/c.raw", "other/d.raw"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    trials = tmp_path / "trials"
    for link, target in {"ann": "../disk/ann", "a_latest": "bob", "bob/up": "../..", "again": "."}.items():
        (trials / link).symlink_to(target)
    assert find_recordings([str(trials), f"{trials}/bob"]) == [f"{trials}/ann/a.raw", f"{trials}/bob/b.raw"]
    (trials / "cy").symlink_to("../unmounted")
    with pytest.raises(RecordingError, match="cy: this link leads nowhere"):
        find_recordings([str(trials)])
