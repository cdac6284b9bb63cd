"""`gestured keys` against a real daemon. In place of /dev/uinput, a device prints what is written to it."""

import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest

from gestured import client
from gestured.client.keyboard import open_keyboard, read_key_map

evdev = pytest.importorskip("evdev")

COMMAND = """
import sys, evdev
from gestured.cli import main

class Printer:
    def __init__(self, events, name):
        self.keys = events[evdev.ecodes.EV_KEY]
    def write(self, kind, code, value):
        assert kind == evdev.ecodes.EV_KEY and code in self.keys
        self.pending = f"{'-+'[value]}{evdev.ecodes.KEY[code].removeprefix('KEY_')}"
    def syn(self):
        print(self.pending, flush=True)
    def close(self):
        print("closed", flush=True)

evdev.UInput = Printer
main(["keys", *sys.argv[1:]])
"""


@contextmanager
def keys(daemon, *arguments):
    command = [sys.executable, "-c", COMMAND, "--port", str(daemon.port), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.lines = lambda count: " ".join(process.stdout.readline().strip() for _ in range(count))
            process.greeting = process.lines(1)
            yield process
        finally:
            process.kill()


def test_by_default_it_sleeps_and_then_presses_media_keys(quiet):
    with keys(quiet, "--awake-s", "600") as process:
        assert "Asleep until a double_pinch" in process.greeting
        for gesture in ("pinch", "double_pinch", "swipe_right", "double_pinch", "pinch", "swipe_left"):
            client.inject(gesture, url=quiet.url)
        assert (
            process.lines(7) == "awake +NEXTSONG -NEXTSONG +PLAYPAUSE -PLAYPAUSE +PREVIOUSSONG -PREVIOUSSONG"
        )


def test_a_held_key_is_released_when_either_process_ends(quiet_service):
    with (
        quiet_service() as daemon,
        keys(daemon, "hold=ctrl+space", "swipe_left=Ctrl + KEY_TAB", "--wake", "none") as process,
    ):
        inject = partial(client.inject, url=daemon.url)
        inject("swipe_left")
        assert process.lines(4) == "+LEFTCTRL +TAB -TAB -LEFTCTRL"
        inject(phase="down"), inject("swipe_left", hand="left")
        assert process.lines(4) == "+LEFTCTRL +SPACE +TAB -TAB"
        daemon.process.kill()
        assert process.lines(2) == "-SPACE -LEFTCTRL"
        daemon.restart()
        assert process.lines(1) == process.greeting
        inject(phase="down")
        assert process.lines(2) == "+LEFTCTRL +SPACE"
        process.terminate()
        assert (process.lines(3), process.wait()) == ("-SPACE -LEFTCTRL closed", 0)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (["pinch"], "Write it like pinch=ENTER"),
        (["pinch=ENTRE"], "Did you mean ENTER"),
        (["pinch=A", "pinch=B"], "twice"),
        (["pinch=A", "hold=B"], "every hold is a pinch too"),
    ],
)
def test_a_bad_key_map_names_its_fault(entries, cause):
    with pytest.raises(client.ClientError, match=cause):
        read_key_map(entries)


def test_without_uinput_it_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr(evdev, "UInput", partial(evdev.UInput, devnode=str(tmp_path / "uinput")))
    with pytest.raises(client.ClientError, match=r"modprobe uinput.*udev"), open_keyboard({"pinch": (28,)}):
        pass


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "evdev", None)
    with pytest.raises(client.ClientError, match=r"gestured\[keys\]"):
        read_key_map(["pinch=ENTER"])
