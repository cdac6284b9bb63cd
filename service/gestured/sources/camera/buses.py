"""What Linux shows of a camera on USB or MIPI. Nothing here talks to it, so nothing can block."""

import os
from contextlib import suppress
from pathlib import Path

USB_IDS = {(0x04B4, 0x00F4), (0x04B4, 0x00F5), (0x03FD, 0x5832), (0x1FC9, 0x5838)}

ROOT = Path("/")
"""The folder that holds /dev and /sys."""


def usb_nodes() -> list[Path]:
    """The device file of each camera on USB. One that is plugged in again gets another."""
    nodes = []
    for device in ROOT.glob("sys/bus/usb/devices/*"):
        with suppress(OSError):
            if tuple(int((device / name).read_text(), 16) for name in ("idVendor", "idProduct")) in USB_IDS:
                bus, number = (int((device / name).read_text()) for name in ("busnum", "devnum"))
                nodes.append(ROOT / f"dev/bus/usb/{bus:03}/{number:03}")
    return nodes


def mipi_nodes() -> list[Path]:
    """The V4L2 subdevice of each GenX320 whose driver is loaded."""
    nodes = []
    for device in ROOT.glob("sys/class/video4linux/v4l-subdev*"):
        with suppress(OSError):
            if "genx320" in (device / "name").read_text().lower():
                nodes.append(ROOT / "dev" / device.name)
    return nodes


def media_nodes() -> list[Path]:
    """OpenEB reaches a camera on MIPI through one of these."""
    return list(ROOT.glob("dev/media[0-9]*"))


def is_usable(node: Path) -> bool:
    return os.access(node, os.R_OK | os.W_OK)


def usable_mipi_files() -> set[tuple[Path, int]]:
    """What OpenEB would find on MIPI if it looked now. A file that was made anew has another inode."""
    with suppress(OSError):
        sensors = list(filter(is_usable, mipi_nodes()))
        if sensors and (media := list(filter(is_usable, media_nodes()))):
            return {(node, node.stat().st_ino) for node in sensors + media}
    return set()
