"""Gathers a few good, varied views of one person from the camera or a clip."""

from collections.abc import Callable
from pathlib import Path

from facelatch.errors import PhotoError
from facelatch.face.view import View
from facelatch.hardware.camera.clip import ClipCamera
from facelatch.hardware.camera.frame import CameraError
from facelatch.hardware.camera.source import open_camera
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings import load_settings
from facelatch.settings.camera import CameraSettings
from facelatch.vision.client import Progress, enrolment_crops, is_watching
from facelatch.vision.guide import INTERVAL, Album, Guide

CLIP_SUFFIXES = frozenset(
    {".3gp", ".avi", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
     ".ts", ".webm"}
)  # fmt: skip
#: Only this much of a clip is used.
CLIP_SECONDS = 60.0


def views_from_camera(
    home: Home, recogniser: Recogniser, on_progress: Callable[[Progress], None] = lambda _: None
) -> list[View]:
    """Guide the person at the camera, through the running door if there is one.

    Returns cropped views, best first, within 30 seconds. Raises `Refusal` if none was usable.
    """
    if is_watching(home):
        return [View.from_bytes(crop) for crop in enrolment_crops(home, on_progress)]
    with open_camera(load_settings(home).camera) as camera:
        frame = camera.read()
        guide = Guide(recogniser.finder, frame.time if frame else 0.0)
        while frame and not guide.done:
            on_progress(guide.see(frame))
            frame = camera.read(guide.next_look)
    return guide.album.views()


def views_from_clip(path: Path, recogniser: Recogniser) -> list[View]:
    """Cropped views of the clip's main face, best first. Raises `Refusal` if none is usable."""
    try:
        clip = ClipCamera(str(path), CameraSettings(), fast=True)
    except CameraError as error:
        raise PhotoError(Reason.UNREADABLE, f"{path} is not a video that can be played") from error
    album, position = Album(recogniser.finder), 0.0
    with clip:
        while position < CLIP_SECONDS and (frame := clip.read(position)):
            album.offer(frame.image)
            position = frame.time + INTERVAL
    return album.views()
