"""What every source gives, and how it fails."""

import os
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import cv2

from facelatch.errors import FacelatchError
from facelatch.numeric.arrays import Image
from facelatch.settings.camera import CameraSettings

#: A camera that gives nothing for this many seconds has failed.
FRAME_DEADLINE = 2.0

_ROTATIONS = {
    90: cv2.ROTATE_90_CLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_COUNTERCLOCKWISE,
}


class CameraError(FacelatchError):
    """A source that cannot be opened, or has stopped."""


@dataclass(frozen=True, eq=False)
class Frame:
    image: Image
    #: Seconds on the monotonic clock, or on a clip's own clock.
    time: float


class Camera(ABC):
    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        _quieten_opencv()

    def read(self, not_before: float = 0.0) -> Frame | None:
        """The newest frame from that time on, upright and unmirrored. None after a clip's last.

        Frames that nobody asks for are never converted or copied.
        """
        frame = self._capture(not_before)
        if frame is None:
            return None
        image = frame.image
        if self._settings.rotation:
            image = cv2.rotate(image, _ROTATIONS[self._settings.rotation])
        if self._settings.mirrored:
            image = cv2.flip(image, 1)
        return Frame(image, frame.time)

    def expose_for(self, face_brightness: float | None, now: float) -> None:  # noqa: B027
        """Steer exposure towards the face, on cameras that can. None means there is no face."""

    @abstractmethod
    def _capture(self, not_before: float) -> Frame | None: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


def _quieten_opencv() -> None:
    """Keep OpenCV and FFmpeg off the terminal: their messages can hold a camera's password."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
