"""Checks the cameras: through the door if that is running, since it holds the devices."""

import json
import time
from dataclasses import asdict
from typing import TYPE_CHECKING

from facelatch.api import Facelatch
from facelatch.doctor import service
from facelatch.doctor.finding import Finding, fault, fault_from, ok, skipped, warning
from facelatch.doctor.trial import TrialFailed, in_subprocess
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.ipc.status import Status
from facelatch.settings.camera import CameraSettings, source_kind, source_label
from facelatch.vision.client import CameraReport, health, preview

if TYPE_CHECKING:
    from facelatch.numeric.arrays import Image

_FRAMES = 10
_FIXES = {
    "picamera2": "with the Pi off, seat both ends of the ribbon; try: rpicam-hello --list-cameras",
    "usb": "plug it in again, and compare source under [camera] with: ls /dev/v4l/by-id",
    "rtsp": "check the address and password under [camera], and the camera's power",
    "file": "name a camera under [camera], or run: facelatch setup",
}
_NOBODY = "stand before it to check the view of a face"


def check_free_camera(home: Home, settings: CameraSettings) -> Finding:
    name = " and ".join(map(source_label, settings.sources))
    fix = _FIXES[source_kind(settings.source)]
    try:
        found = in_subprocess(try_cameras, str(home.path), settings.model_dump_json())
    except TrialFailed as error:
        return fault(f"{name}: {error}", fix)
    except FacelatchError as error:
        return fault_from(error, fix)
    finding = Finding(**json.loads(found))
    return Finding(finding.status, f"{name}: {finding.detail}", finding.fix)


def check_doors_camera(home: Home, settings: CameraSettings, status: Status | None) -> Finding:
    if status is None:
        return skipped("the door holds it, and does not answer")
    if status.camera == "starting":
        return warning("the door is still opening it", "run this again in half a minute")
    try:
        picture, report = preview(home), health(home)
    except FacelatchError:
        kind = source_kind(settings.source)
        blocked = service.serves(home) and not service.unit_property("IPAddressAllow")
        fix = service.ALLOW_CAMERA if kind == "rtsp" and blocked else _FIXES[kind]
        return fault("the running door gets no pictures", fix)
    usable = picture.face and not picture.face.hint
    if not usable:
        turn = json.loads(in_subprocess(turn_of_jpeg, str(home.path), picture.jpeg.hex()))
        if turn:
            return _not_upright(settings, 0, turn)
    if trouble := _trouble_in(report):
        return trouble
    if picture.face is None:
        return ok(f"the running door gets pictures; {_NOBODY}")
    if picture.face.hint:
        return warning(
            f"the running door sees a face, but: {picture.face.hint.text}",
            'see "Place the camera" in docs/install.md',
        )
    return ok("the running door sees a usable face")


def check_geometry(home: Home, settings: CameraSettings) -> Finding:
    """Whether the door knows how a pair is mounted. `check_doors_camera` finds a knocked one."""
    if not settings.paired:
        return skipped("there is one camera")
    if json.loads(in_subprocess(has_geometry, str(home.path), settings.model_dump_json())):
        return ok("the door knows how the two cameras are mounted")
    return warning(
        "the door has not learnt how the two cameras are mounted, so it cannot check a face's "
        "distance or notice a knock",
        "facelatch setup, or the Camera page",
    )


def _trouble_in(report: CameraReport) -> Finding | None:
    if report.fault:
        return fault_from(report.text, report.fault.text)
    if report.frames_a_second:
        return warning(
            f"it gives only {report.frames_a_second:.0f} frames a second, which slows every visit",
            "add light, or choose a smaller picture or a faster stream",
        )
    return None


def _not_upright(settings: CameraSettings, camera: int, turn: int) -> Finding:
    """`turn` is the degrees clockwise that the finished picture lacks."""
    key = "second_rotation" if camera else "rotation"
    own = settings.second_rotation if camera else None
    rotation: int = settings.rotation if own is None else own
    rotation += -turn if settings.mirrored else turn  # The picture is mirrored after it is turned.
    return fault(
        f"the {'second ' * camera}picture is {'upside down' if turn == 180 else 'on its side'}, "
        "so no face can be used",
        f"set {key} = {rotation % 360} under [camera]",
    )


# These run in a process of their own, since a camera or a model can crash or hang.


def try_cameras(home: str, settings: str) -> str:
    finding = _try_cameras(Home(home), CameraSettings.model_validate_json(settings))
    return json.dumps(asdict(finding))


def _try_cameras(home: Home, settings: CameraSettings) -> Finding:
    from facelatch.hardware.camera.source import open_camera
    from facelatch.vision.setup import inspect_camera

    with open_camera(settings) as camera:
        camera.read()
        began = time.monotonic()
        frames = [frame for _ in range(_FRAMES) if (frame := camera.read())]
        rate = len(frames) / (time.monotonic() - began)
    if not frames:
        raise FacelatchError("it gave no pictures")
    if frames[-1].fault:
        raise FacelatchError(frames[-1].fault)
    turns = _turns_needed(home, [view.image for view in frames[-1].views])
    for number, turn in enumerate(turns):
        if turn:
            side_by_side = len(settings.sources) == 1
            return _not_upright(settings, 0 if side_by_side else number, turn)
    if trouble := _trouble_in(inspect_camera(None, settings)):
        return trouble
    height, width = frames[-1].image.shape[:2]
    face = _NOBODY if None in turns else "it sees an upright face"
    return ok(f"{width}x{height} at {rate:.0f} frames a second; {face}")


def turn_of_jpeg(home: str, jpeg: str) -> str:
    from facelatch.face.photo import load_photo

    return json.dumps(_turns_needed(Home(home), [load_photo(bytes.fromhex(jpeg))])[0])


def _turns_needed(home: Home, images: "list[Image]") -> list[int | None]:
    """For each picture, None if it shows no face, or if there are no models to find one with."""
    from facelatch.bundle import Bundle
    from facelatch.face.orientation import turn_needed
    from facelatch.recogniser import Recogniser

    try:
        with Facelatch(home) as api:
            finder = Recogniser(Bundle(api.installed_bundle().path)).finder
    except FacelatchError:  # The checks of the database and the bundle say why.
        return [None] * len(images)
    return [turn_needed(finder, image) for image in images]


def has_geometry(home: str, settings: str) -> str:
    from facelatch.vision.pair_guide import load_geometry

    geometry, _ = load_geometry(Home(home), CameraSettings.model_validate_json(settings))
    return json.dumps(geometry is not None)
