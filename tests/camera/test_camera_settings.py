import json
import subprocess
import sys

import pytest
from pydantic import ValidationError

from gestured.errors import GesturedError
from gestured.sources.camera_settings import CameraSettings, read_bias_file


@pytest.fixture
def path(tmp_path):
    return tmp_path / "camera.bias"


def test_a_bias_file_may_be_decimal_or_hex_commented_and_saved_on_windows(path):
    path.write_bytes(
        b"\xef\xbb\xbf% dim room\r\n34   % bias_fo\r\n\r\n0x1F\t%bias_hpf % note\r\n010 % bias_refr"
    )
    assert read_bias_file(path) == {"bias_fo": 34, "bias_hpf": 31, "bias_refr": 10}


@pytest.mark.parametrize("key", ["ll_biases_state", "llBiasesState"])
def test_metavisions_settings_give_their_biases(path, key):
    biases = [
        {"name": "bias_fo", "value": 31},
        {"name": "bias_hpf", "value": "12"},
        {"name": "bias_refr", "value": 0},
    ]
    text = json.dumps({"afk_state": {"enabled": False}, key: {"bias": biases}}, indent=1)
    path.write_text(f"\n{text}", "utf-8-sig", newline="\r\n")
    assert CameraSettings(bias_file=path).all_biases == {"bias_fo": 31, "bias_hpf": 12, "bias_refr": 0}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"% only a comment\n", "holds no biases"),
        (b"34 % bias_fo\nbias_hpf = 3\n", "line 2: cannot read 'bias_hpf = 3'"),
        (b"3.5 % bias_hpf", "line 1: cannot read"),
        (b"0 % bias_fo", "bias_fo cannot be 0 on a GenX320. Keep it from 19 to 39"),
        (b"1250 % bias_pr", "no bias 'bias_pr'. Use bias_diff"),
        (b"20 % bias_fo\n21 % bias_fo", "line 2: bias_fo is both 20 and 21"),
        (b'{"ll_biases_state": {"bias": [{"name": "bias_fo", "value": 0}]}}', "bias_fo cannot be 0"),
        (b'{"ll_biases_state": {"bias": [{"name": "bias_fo", "value": 3.5}]}}', "bias.0.value: .*integer"),
        (b'{"ll_biases_state": {"bias": [{"name": "bias_hpf", "Value": 9}]}}', "value: Field required"),
        (b'{"ll_biases_state": {}}', "holds no biases"),
        (b'{"roi_state": {}}', "ll_biases_state: Field required"),
        (b'{"ll_biases_state": ', "Invalid JSON"),
        (b"\xff\xfe3\x00", "as UTF-8 text"),
        pytest.param(b"%" * 1_100_000, "larger than 1 MiB", id="huge"),
    ],
)
def test_a_bad_bias_file_is_refused_with_the_settings(path, content, message):
    path.write_bytes(content)
    with pytest.raises(GesturedError, match=message):
        CameraSettings(bias_file=path)


def test_a_bias_file_that_is_missing_or_a_folder_is_refused(path):
    with pytest.raises(GesturedError, match="No such file"):
        read_bias_file(path)
    with pytest.raises(GesturedError, match="not a regular file"):
        read_bias_file(path.parent)


def test_editing_the_bias_file_changes_the_settings(path):
    path.write_text("20 % bias_fo")
    before = CameraSettings(bias_file=path)
    assert CameraSettings(bias_file=path) == before
    path.write_text("21 % bias_fo")
    assert CameraSettings(bias_file=path) != before


@pytest.mark.parametrize(
    "bad",
    [
        {"rotation": 45},
        {"biases": {"bias_diff": 52}},
        {"anti_flicker_hz": (130, 90)},
        {"anti_flicker_hz": (10, 90)},
        {"trail_filter_ms": 101},
        {"masked_pixels": [(320, 0)]},
        {"standby_after_s": float("nan")},
        {"rotate": 90},
    ],
)
def test_a_bad_value_is_refused_by_name(bad):
    with pytest.raises(ValidationError, match=next(iter(bad))):
        CameraSettings(**bad)


def test_the_settings_load_without_numpy():
    code = "import sys, gestured.sources.camera_settings; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
