"""What every source gives, and how it fails."""

import os
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import cv2

from facelatch.errors import FacelatchError
from facelatch.numeric.arrays import Image

#: A camera that gives no new frame for this many seconds has failed.
FRAME_DEADLINE = 2.0
#: A frame that is older than this many seconds when it arrives is passed over.
OLDEST_FRAME = 0.5


class CameraError(FacelatchError):
    """A source that cannot be opened, or has stopped."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One camera's picture, and the other camera's view of the same moment if there is one."""

    image: Image
    #: When it was captured: seconds on the monotonic clock, or on a clip's own clock.
    time: float
    second: "Frame | None" = None
    #: Why one camera of a pair gave nothing. `image` is then from whichever one still works.
    fault: str | None = None
    #: Which camera gave `image`: 0, or 1 while the first is out.
    camera: int = 0
    #: Seconds between the camera's own frames, read or not. None if it does not say.
    interval: float | None = None

    @property
    def views(self) -> tuple["Frame", ...]:
        return (self,) if self.second is None else (self, self.second)


class Camera(ABC):
    @abstractmethod
    def read(self, not_before: float = 0.0, *, both: bool = True) -> Frame | None:
        """The newest frame from that time on, or None after a clip's last.

        Frames that nobody asks for are never converted or copied. Without `both`, a pair may
        leave out its second view, which saves work while the doorway is empty.
        """

    def expose_for(self, face_brightness: float | None, now: float) -> bool:
        """Steer exposure towards the face, on cameras that can. None means there is no face.

        True while a change of exposure has yet to show in the frames.
        """
        return False

    def shift_timing(self, seconds: float, now: float) -> None:  # noqa: B027
        """Move the moments of capture gradually later by this much, on cameras that can."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


def quieten_opencv() -> None:
    """Keep OpenCV and FFmpeg off the terminal: their messages can hold a camera's password."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
