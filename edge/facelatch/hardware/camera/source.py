"""Opens whichever kind of camera a source names."""

from facelatch.hardware.camera.clip import ClipCamera
from facelatch.hardware.camera.frame import Camera
from facelatch.hardware.camera.pi import PiCamera
from facelatch.hardware.camera.stream import StreamCamera
from facelatch.settings.camera import CameraSettings, source_kind


def open_camera(settings: CameraSettings, *, fast: bool = False) -> Camera:
    """Raises `CameraError`, with the cause and the fix. `fast` applies to files only."""
    kind = source_kind(settings.source)
    if kind == "picamera2":
        return PiCamera(settings)
    if kind == "file":
        return ClipCamera(settings.source, settings, fast=fast)
    return StreamCamera(settings.source, settings)
