"""A video file, played as if it were a camera."""

import time
from pathlib import Path

import cv2

from facelatch.hardware.camera.frame import Camera, CameraError, Frame, sleep_until
from facelatch.settings.camera import CameraSettings, source_label


class ClipCamera(Camera):
    """Plays in real time, dropping frames for a slow reader; or, if `fast`, from time zero."""

    def __init__(self, source: str, settings: CameraSettings, *, fast: bool) -> None:
        super().__init__(settings)
        path = Path(source).expanduser()
        if not path.is_file():
            raise CameraError(
                f"There is no video file at {source_label(source)}; a source is picamera2, "
                "a USB device, an rtsp:// address or a file"
            )
        # Absolute, so that FFmpeg cannot take a name with a colon for a protocol.
        self._clip = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        self._clip.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # Phones store portrait clips sideways.
        rate = self._clip.get(cv2.CAP_PROP_FPS)
        if not self._clip.grab() or rate <= 0:
            raise CameraError(f"{path} is not a video that can be played")
        self._interval = 1 / rate
        self._fast = fast
        self._start: float | None = 0.0 if fast else None
        self._first_stamp = self._clip.get(cv2.CAP_PROP_POS_MSEC)
        #: Seconds into the clip of the frame in hand. None once they have run out.
        self._position: float | None = 0.0

    def _capture(self, not_before: float) -> Frame | None:
        if self._start is None:
            self._start = time.monotonic()
        if not self._fast:
            not_before = max(not_before, time.monotonic() - self._interval)
        while self._position is not None:
            due = self._start + self._position
            decoded, image = self._clip.retrieve() if due >= not_before else (False, None)
            self._advance(self._position)
            if decoded and image is not None:
                if not self._fast:
                    sleep_until(due)
                return Frame(image, due)
        return None

    def _advance(self, position: float) -> None:
        if not self._clip.grab():
            self._position = None
            return
        # Phones vary their frame rate, so stamps are believed, unless they stall or leap.
        stamp = (self._clip.get(cv2.CAP_PROP_POS_MSEC) - self._first_stamp) / 1000
        self._position = stamp if 0 < stamp - position < 1 else position + self._interval

    def close(self) -> None:
        self._clip.release()
