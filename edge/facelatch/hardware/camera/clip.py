"""One video file, or two in step, played as if they were cameras."""

import time
from pathlib import Path

import cv2

from facelatch.hardware.camera.frame import Camera, CameraError, Frame, quieten_opencv, sleep_until
from facelatch.numeric.arrays import Image
from facelatch.settings.camera import CameraSettings, source_label


class _Video:
    """A file, with one frame in hand that is converted only if it is wanted."""

    def __init__(self, source: str) -> None:
        self.path = Path(source).expanduser()
        if not self.path.is_file():
            raise CameraError(
                f"There is no video file at {source_label(source)}; a source is picamera2, "
                "a USB device, an rtsp:// address or a file"
            )
        # Absolute, so that FFmpeg cannot take a name with a colon for a protocol.
        self.capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        self.capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # Phones store portrait clips sideways.
        rate = self.capture.get(cv2.CAP_PROP_FPS)
        if not self.capture.grab() or rate <= 0:
            raise CameraError(f"{self.path} is not a video that can be played")
        self.interval = 1 / rate
        self._first_stamp = self.capture.get(cv2.CAP_PROP_POS_MSEC)
        #: Seconds into the file of the frame in hand.
        self.position = 0.0
        self.ended = False

    def advance(self) -> None:
        self.ended = not self.capture.grab()
        # Phones vary their frame rate, so stamps are believed, unless they stall or leap.
        stamp = (self.capture.get(cv2.CAP_PROP_POS_MSEC) - self._first_stamp) / 1000
        self.position = stamp if 0 < stamp - self.position < 1 else self.position + self.interval

    def picture_from(self, position: float) -> Image | None:
        """Move on to the first frame at or after that position. None if there is none."""
        while not self.ended:
            if self.position >= position:
                decoded, image = self.capture.retrieve()
                if decoded:
                    return image
            self.advance()
        return None


class ClipCamera(Camera):
    """Plays in real time, dropping frames for a slow reader; or, if `fast`, from time zero.

    A second file named in `settings` starts at the same moment as the first.
    """

    def __init__(self, source: str, settings: CameraSettings, *, fast: bool) -> None:
        quieten_opencv()
        self._videos = [_Video(name) for name in (source, *settings.sources[1:])]
        self._first = self._videos[0]
        self._fast = fast
        self._start: float | None = 0.0 if fast else None
        self._fault: str | None = None

    def read(self, not_before: float = 0.0, *, both: bool = True) -> Frame | None:
        if self._start is None:
            self._start = time.monotonic()
        playing = self._videos[0]
        if not self._fast:
            not_before = max(not_before, time.monotonic() - playing.interval)
        position = not_before - self._start
        for other in self._videos[1:]:  # The slower file sets the pace, so no picture comes twice.
            position = max(position, other.position - playing.interval / 2)
        image = playing.picture_from(position)
        if image is None:
            end = self._start + playing.position - playing.interval / 2
            return self.read(max(not_before, end)) if self._drop(playing) else None
        second = self._second_view(playing.position, self._start)
        camera = 0 if playing is self._first else 1
        captured = self._start + playing.position
        frame = Frame(image, captured, second, self._fault, camera, playing.interval)
        for video in self._videos:
            video.advance()
        if not self._fast:
            sleep_until(max(view.time for view in frame.views))
        return frame

    def _second_view(self, position: float, start: float) -> Frame | None:
        """The second file's frame that is nearest to that position."""
        if len(self._videos) == 1:
            return None
        second = self._videos[1]
        image = second.picture_from(position - second.interval / 2)
        if image is None:
            self._drop(second)
            return None
        return Frame(image, start + second.position, interval=second.interval)

    def _drop(self, video: _Video) -> bool:
        """Go on without a file that has ended, as without a failed camera. False for the last."""
        if len(self._videos) == 1:
            return False
        self._videos.remove(video)
        video.capture.release()
        self._fault = f"{video.path.name} has ended before the other file"
        return True

    def close(self) -> None:
        for video in self._videos:
            video.capture.release()
