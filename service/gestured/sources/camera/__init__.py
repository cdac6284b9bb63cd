"""A live GenX320, read through OpenEB's `metavision_hal`."""

from gestured.sources.camera.live import CameraSource

__all__ = ["CameraSource"]
