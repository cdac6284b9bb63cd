"""Why a camera does not open. OpenEB gives `None` whatever the cause, so this looks for itself."""

import errno
import importlib
import logging
import os
import sys
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from gestured.errors import GesturedError
from gestured.sources.camera import buses

PLUGIN_FOLDERS = ("/usr/lib/metavision/hal/plugins", "/usr/local/lib/metavision/hal/plugins")
"""Where an installed OpenEB looks without being told."""

POOL_BYTES = 16 << 20
"""OpenEB queues USB buffers without limit unless it is given one."""

LIBUSB_RETRY_S = 600

PI_HEAP = "vidbuf_cached"

REMEDIES = {
    "USB": "Check its cable, or plug it in again",
    "MIPI": "Check its ribbon cable, and that the kit's V4L2 set-up script has run since the boot",
}

_NO_LIBUSB = "no camera on USB can be seen, as libusb is missing or does not start. Install libusb-1.0-0"

log = logging.getLogger(__name__)


class CameraError(GesturedError):
    """The camera cannot be opened, or has been lost."""


class NeedsNewProcess(GesturedError):
    """A camera has appeared on MIPI, where OpenEB looks only once in a process."""


def load_hal() -> Any:
    os.environ.setdefault("MV_PSEE_PLUGIN_DATA_TRANSFER_BUFFER_POOL_BYTE_SIZE", str(POOL_BYTES))
    # Without this, the Raspberry Pi's frames end in stale data.
    os.environ.setdefault("PSEE_VAR_V4L2_BSIZE", "1")
    if buses.is_usable(buses.ROOT / "dev/dma_heap" / PI_HEAP):
        os.environ.setdefault("V4L2_HEAP", PI_HEAP)
    if not log.isEnabledFor(logging.DEBUG):
        # OpenEB would print the same complaint at every try.
        os.environ.setdefault("MV_LOG_FILE", os.devnull)
    try:
        return importlib.import_module("metavision_hal")
    except Exception as error:
        raise CameraError(
            f"OpenEB is not installed, or does not load ({error}). Install it with its bindings for Python "
            f"{sys.version_info.major}.{sys.version_info.minor} (https://docs.prophesee.ai), "
            "and put their folder in PYTHONPATH"
        ) from None


def plugin_fault() -> str | None:
    named = os.environ.get("MV_HAL_PLUGIN_PATH", "")
    folders = [*filter(None, named.split(os.pathsep)), *PLUGIN_FOLDERS]
    if any(any(Path(folder).glob("*.so*")) for folder in folders):
        return None
    cause = f"MV_HAL_PLUGIN_PATH ({named}) holds none" if named else "MV_HAL_PLUGIN_PATH is not set"
    return f"OpenEB has no camera plugin: {cause}. Set it to the folder with libhal_plugin_prophesee.so"


def bus_fault() -> tuple[str, str | None]:
    """The bus to look at, and what is wrong there. `None` if a camera is there for this user to open."""
    if not (sensors := buses.mipi_nodes()):
        return "USB", usb_fault()
    media = buses.media_nodes()
    if not media or not all(node.exists() for node in sensors):
        return "MIPI", "a GenX320 is on MIPI, but its device files are missing. See what `dmesg` says of it"
    for nodes in (sensors, media):
        if not any(map(buses.is_usable, nodes)):
            return (
                "MIPI",
                f"no permission to open {nodes[0]}, for the camera on MIPI. Run as a user in the group video",
            )
    return "MIPI", None


def usb_fault() -> str | None:
    """`None` if a camera is plugged in, and this user can claim it."""
    import usb.core

    try:
        if not libusb_starts(int(time.monotonic() // LIBUSB_RETRY_S)):
            return _NO_LIBUSB
        faults = [
            _claim_fault(device)
            for device in usb.core.find(find_all=True)
            if (device.idVendor, device.idProduct) in buses.USB_IDS
        ]
    except usb.core.NoBackendError:
        return _NO_LIBUSB
    except usb.core.USBError as error:
        return f"cannot look for a camera on USB ({error.strerror}). Check that /dev/bus/usb is readable"
    if not faults:
        return (
            "no camera on USB or MIPI. Plug the GenX320 in, or try another cable or port. "
            "On a Raspberry Pi, load its driver with `sudo dtoverlay genx320`"
        )
    return faults[0] if all(faults) else None


@lru_cache(maxsize=1)
def libusb_starts(period: int) -> bool:
    """Asked once in each period: a search that fails runs ldconfig, gcc and ld many times over."""
    import usb.core

    try:
        usb.core.find(find_all=True)
    except usb.core.NoBackendError:
        return False
    return True


def why_unopened(hal: Any, serial: str | None) -> str:
    if serial and (found := hal.DeviceDiscovery.list()) and not any(name.endswith(serial) for name in found):
        return f"no camera has the serial {serial!r}. Unset camera.serial, or use one of {', '.join(found)}"
    bus, fault = bus_fault()
    build = " Check that OpenEB was built with the kit's patch." * (bus == "MIPI")
    return "; ".join(filter(None, (fault, plugin_fault()))) or (
        f"a camera is on {bus}, but OpenEB does not open it.{build} {REMEDIES[bus]}. Check camera.serial, "
        "and see what OpenEB says with MV_LOG_FILE=/dev/stderr"
    )


def _claim_fault(device: Any) -> str | None:
    import usb.core
    import usb.util

    name = f"the camera (USB {device.idVendor:04x}:{device.idProduct:04x})"
    try:
        usb.util.claim_interface(device, 0)
    except usb.core.USBError as error:
        if error.errno in (errno.EACCES, errno.EPERM):
            return (
                f"no permission to open {name}. Install gestured's udev rule, run as a user in the "
                "group that it names, and plug the camera in again"
            )
        if error.errno == errno.EBUSY:
            return f"{name} is busy. Stop the program that uses it, which may be the gestured service"
        return f"{name} does not answer ({error.strerror}). Plug it in again"
    finally:
        usb.util.dispose_resources(device)
    return None
