"""Opens whichever camera, or pair of cameras, the settings name."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from facelatch.hardware.camera.clip import ClipCamera
from facelatch.hardware.camera.frame import Camera, CameraError, Frame
from facelatch.hardware.camera.pair import CameraPair
from facelatch.hardware.camera.pi import PiCamera
from facelatch.hardware.camera.stream import StreamCamera
from facelatch.numeric.arrays import Image
from facelatch.settings.camera import SIDE_BY_SIDE, CameraSettings, Rotation, source_kind

_ROTATIONS = {
    90: cv2.ROTATE_90_CLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_COUNTERCLOCKWISE,
}


def open_camera(settings: CameraSettings, *, fast: bool = False) -> Camera:
    """A camera whose views are upright and unmirrored. `fast` applies to files only.

    Raises `CameraError`, with the cause and the fix. A pair opens if either camera does.
    """
    if problem := settings.pair_problem():
        raise CameraError(problem[0].upper() + problem[1:])
    if source_kind(settings.source) == "file":
        return _Oriented(ClipCamera(settings.source, settings, fast=fast), settings)
    if len(settings.sources) == 1:
        return _Oriented(_open_live(settings.source, settings), settings)
    cameras = {source: partial(_open_live, source, settings) for source in settings.sources}
    return _Oriented(CameraPair({**cameras}), settings)


def _open_live(source: str, settings: CameraSettings) -> Camera:
    kind = PiCamera if source_kind(source) == "picamera2" else StreamCamera
    return kind(source, settings)


class _Oriented(Camera):
    """Splits a side-by-side picture into its two views, and turns each view upright."""

    def __init__(self, camera: Camera, settings: CameraSettings) -> None:
        self._camera, self._settings = camera, settings
        second = settings.rotation if settings.second_rotation is None else settings.second_rotation
        self._rotations = (settings.rotation, second)

    def read(self, not_before: float = 0.0, *, both: bool = True) -> Frame | None:
        frame = self._camera.read(not_before, both=both)
        if frame is None:
            return None
        image, second = frame.image, frame.second
        if self._settings.second_source == SIDE_BY_SIDE:
            half = image.shape[1] // 2
            image, second = image[:, :half], replace(frame, image=image[:, half : 2 * half])
        if second:
            second = replace(second, image=self._upright(second.image, self._rotations[1]))
        image = self._upright(image, self._rotations[frame.camera])
        return replace(frame, image=image, second=second)

    def _upright(self, image: Image, rotation: Rotation) -> Image:
        if rotation:
            image = cv2.rotate(image, _ROTATIONS[rotation])
        return cv2.flip(image, 1) if self._settings.mirrored else np.ascontiguousarray(image)

    def expose_for(self, face_brightness: float | None, now: float) -> bool:
        return self._camera.expose_for(face_brightness, now)

    def close(self) -> None:
        self._camera.close()
