"""Presses keys for gestures on a virtual keyboard, through Linux's uinput."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from types import ModuleType
from typing import Any

from gestured.client.address import ClientError
from gestured.protocol import GestureMessage, Message, PinchMessage

HOLD = "hold"
"""Stands in a key map beside the gestures. Its keys stay down for as long as a pinch does."""

MEDIA_KEYS = ("swipe_left=PREVIOUSSONG", "swipe_right=NEXTSONG", "pinch=PLAYPAUSE")

ACCESS_ADVICE = (
    "Load the module with `sudo modprobe uinput`. Then put "
    '`KERNEL=="uinput", GROUP="uinput", MODE="0660", OPTIONS+="static_node=uinput"` in '
    "/etc/udev/rules.d/71-uinput.rules, run `sudo groupadd -f uinput && sudo usermod -aG uinput $USER`, "
    "and restart the machine"
)

KeyMap = Mapping[str, tuple[int, ...]]


def read_key_map(entries: Iterable[str]) -> KeyMap:
    """From entries such as `pinch=ENTER` and `swipe_left=ctrl+pageup`."""
    key_map: dict[str, tuple[int, ...]] = {}
    for entry in entries:
        gesture, _, chord = (part.strip() for part in entry.partition("="))
        if not gesture or not chord:
            raise ClientError(f"cannot read {entry!r}. Write it like pinch=ENTER or swipe_left=CTRL+PAGEUP")
        if gesture in key_map:
            raise ClientError(f"{gesture} is given keys twice. Join keys with +, as in CTRL+TAB")
        key_map[gesture] = tuple(dict.fromkeys(_key_code(name) for name in chord.split("+")))
    if HOLD in key_map and "pinch" in key_map:
        raise ClientError("every hold is a pinch too, so both would be pressed. Give keys to one of them")
    return key_map


class Keyboard:
    def __init__(self, device: Any, key_map: KeyMap) -> None:
        self._device, self._key_map = device, key_map
        self._key_event: int = _evdev().ecodes.EV_KEY
        self._holding: set[str] = set()
        self._down: list[int] = []

    def obey(self, message: Message) -> None:
        if isinstance(message, PinchMessage):
            self._holding.discard(message.hand)
            if message.phase in ("down", "move"):
                self._holding.add(message.hand)
        held = self._key_map.get(HOLD, ()) if self._holding else ()
        if isinstance(message, GestureMessage):
            self.keep_down([*held, *self._key_map.get(message.gesture, ())])
        self.keep_down(held)

    def keep_down(self, keys: Iterable[int]) -> None:
        """Press these, and release all others in the reverse of the order that they were pressed in."""
        keys = list(keys)
        for key in reversed([each for each in self._down if each not in keys]):
            self._write(key, 0)
            self._down.remove(key)
        for key in keys:
            if key not in self._down:
                self._down.append(key)
                self._write(key, 1)

    def _write(self, key: int, value: int) -> None:
        self._device.write(self._key_event, key, value)
        self._device.syn()


@contextmanager
def open_keyboard(key_map: KeyMap) -> Iterator[Keyboard]:
    """Leaving releases every key. If the process is killed, the kernel does so as it removes the device."""
    evdev = _evdev()
    keys = sorted({key for chord in key_map.values() for key in chord})
    try:
        device = evdev.UInput({evdev.ecodes.EV_KEY: keys}, name="gestured keys")
    except (evdev.UInputError, OSError) as error:
        raise ClientError(f"cannot make a virtual keyboard: {error}. {ACCESS_ADVICE}") from None
    keyboard = Keyboard(device, key_map)
    try:
        yield keyboard
    finally:
        keyboard.keep_down(())
        device.close()


def _key_code(name: str) -> int:
    codes: dict[str, int] = {
        key.removeprefix("KEY_"): code
        for key, code in _evdev().ecodes.ecodes.items()
        if key.startswith("KEY_") and key not in ("KEY_RESERVED", "KEY_MAX", "KEY_CNT")
    }
    codes |= {each: codes[f"LEFT{each}"] for each in ("CTRL", "SHIFT", "ALT", "META")}
    if (spelled := name.strip().upper().removeprefix("KEY_")) in codes:
        return codes[spelled]
    alike = get_close_matches(spelled[:40], codes, n=1)
    advice = f"Did you mean {alike[0]}?" if alike else "Use Linux's names, such as ENTER, F5 or VOLUMEUP"
    raise ClientError(f"unknown key {name.strip()[:40]!r}. {advice}")


def _evdev() -> ModuleType:
    try:
        import evdev
    except ImportError:
        raise ClientError(
            "pressing keys needs the keys extra, on Linux: pip install 'gestured[keys]'"
        ) from None
    return evdev
