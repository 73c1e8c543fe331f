"""Checks the camera: through the door if that is running, since it holds the device."""

import time

from facelatch.core.events import Status
from facelatch.doctor import service
from facelatch.doctor.finding import Finding, fault, fault_from, ok, skipped, warning
from facelatch.doctor.trial import TrialFailed, in_subprocess
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings.camera import CameraSettings, source_kind, source_label
from facelatch.vision.client import preview

_FRAMES = 10
_FIXES = {
    "picamera2": "with the Pi off, seat both ends of the ribbon; try: rpicam-hello --list-cameras",
    "usb": "plug it in again, and compare source under [camera] with: ls /dev/v4l/by-id",
    "rtsp": "check the address and password under [camera], and the camera's power",
    "file": "name a camera under [camera], or run: facelatch setup",
}


def take_pictures(settings: str) -> str:
    from facelatch.hardware.camera.source import open_camera

    with open_camera(CameraSettings.model_validate_json(settings)) as camera:
        first = camera.read()
        began = time.monotonic()
        frames = [frame for _ in range(_FRAMES) if (frame := camera.read())]
        rate = len(frames) / (time.monotonic() - began)
    if not (first and frames):
        raise FacelatchError("it gave no pictures")
    height, width = first.image.shape[:2]
    return f"{width}x{height} at {rate:.0f} frames a second"


def check_free_camera(home: Home, settings: CameraSettings) -> Finding:
    name, fix = source_label(settings.source), _FIXES[source_kind(settings.source)]
    try:
        return ok(f"{name}: {in_subprocess(take_pictures, settings.model_dump_json())}")
    except TrialFailed as error:
        return fault(f"{name}: {error}", fix)
    except FacelatchError as error:
        return fault_from(error, fix)


def check_doors_camera(home: Home, settings: CameraSettings, status: Status | None) -> Finding:
    if status is None:
        return skipped("the door holds it, and does not answer")
    if status.camera == "starting":
        return warning("the door is still opening it", "run this again in half a minute")
    try:
        picture = preview(home)
    except FacelatchError:
        kind = source_kind(settings.source)
        blocked = service.serves(home) and not service.unit_property("IPAddressAllow")
        fix = service.ALLOW_CAMERA if kind == "rtsp" and blocked else _FIXES[kind]
        return fault("the running door gets no pictures", fix)
    seen = f"{picture.width}x{picture.height} through the running door"
    if picture.face is None:
        return ok(f"{seen}; stand before it to check the view of a face")
    if picture.face.hint:
        return warning(
            f"{seen}; it sees a face, but: {picture.face.hint.text}",
            'see "Place the camera" in docs/install.md',
        )
    return ok(f"{seen}; it sees a usable face, eyes {picture.face.eye_distance:.0f} pixels apart")
