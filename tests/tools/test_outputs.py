from pathlib import Path

import pytest

from gestured.errors import GesturedError
from gestured.outputs import check_output, replacing


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.raw"
    path.write_text("precious")
    return path


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_keeps_the_old_file_and_leaves_no_other(old, tmp_path, fault):
    with pytest.raises((KeyboardInterrupt, GesturedError)) as raised, replacing(old) as draft:
        draft.write_text("half")
        raise fault
    assert (old.read_text(), list(tmp_path.iterdir())) == ("precious", [old])
    assert raised.value is fault or f"cannot write {old}: No space left" in str(raised.value)


def test_a_link_stays_a_link_and_a_private_file_private(old, tmp_path):
    old.chmod(0o600)
    (link := tmp_path / "link.raw").symlink_to(old)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_device_is_written_directly():
    with replacing(Path("/dev/null")) as draft:
        assert draft == Path("/dev/null")


def test_an_input_is_refused_under_any_name_and_before_it_exists(old, tmp_path):
    (tmp_path / "twin").hardlink_to(old)
    for output in (tmp_path / "twin", tmp_path / "old.labels.csv"):
        with pytest.raises(GesturedError, match="is an input"):
            check_output(output, True, [old, tmp_path / "old.labels.csv"])
