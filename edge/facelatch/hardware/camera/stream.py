"""USB and RTSP cameras, through OpenCV."""

import math
import os
import queue
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import cv2

from facelatch.hardware.camera.frame import (
    FRAME_DEADLINE,
    OLDEST_FRAME,
    Camera,
    CameraError,
    Frame,
    quieten_opencv,
    sleep_until,
)
from facelatch.settings.camera import CameraSettings, device_name, source_kind, source_label

_CONNECT_SECONDS = 8
#: The first picture is a key frame, and some cameras send one only every 12 seconds.
_KEY_FRAME_SECONDS = 15
#: A stream has to catch up with what was queued while it opened, and a webcam to warm up.
_FIRST_FRAME_SECONDS = 5.0
_USB_FRAME_RATE = 30
#: Two USB cameras cannot be steered into step. At different rates they fall into it by turns.
_SECOND_USB_FRAME_RATES = (25, 20)
#: How much slower than ours a camera's clock may run. A cheap crystal is within half of this.
_CLOCK_DRIFT = 200e-6


class StreamClock:
    """Turns a stream's own stamps into times on our clock.

    The frame that arrived soonest after its stamp is taken to have had no delay. Any other is as
    much older as it was later.
    """

    def __init__(self) -> None:
        self._offset = math.inf
        self._last_arrival, self._last_stamp = 0.0, math.inf
        self._caught_up = False

    def captured(self, stamp: float, arrival: float) -> float:
        """Minus infinity for the frames that were queued while the stream opened."""
        waited, played = arrival - self._last_arrival, stamp - self._last_stamp
        self._last_arrival, self._last_stamp = arrival, stamp
        self._offset = min(arrival - stamp, self._offset + _CLOCK_DRIFT * waited)
        # Queued frames come faster than they were filmed.
        self._caught_up = self._caught_up or 0 < 0.9 * played <= waited
        return stamp + self._offset if self._caught_up else -math.inf


def _usb_captured(stamp: float, arrival: float) -> float:
    """Video4Linux stamps frames on the monotonic clock. Some drivers leave the stamp at zero."""
    return min(stamp, arrival) if stamp > 0 else arrival


class StreamCamera(Camera):
    """A thread drains the driver's queue, so that what is read is never old video."""

    def __init__(self, source: str, settings: CameraSettings) -> None:
        quieten_opencv()
        self._label = source_label(source)
        self._captured: Callable[[float, float], float]
        if source_kind(source) == "usb":
            self._device, self._captured = _open_usb(source, settings), _usb_captured
        else:
            self._device, self._captured = _open_rtsp(source), StreamClock().captured
        self._patience = _FIRST_FRAME_SECONDS
        self._behind = False
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._frames: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._drain, name="camera", daemon=True)
        self._thread.start()

    def _drain(self) -> None:
        previous = -math.inf
        try:
            while not self._closing.is_set() and self._device.grab():
                arrival = time.monotonic()
                captured = self._captured(self._device.get(cv2.CAP_PROP_POS_MSEC) / 1000, arrival)
                interval = captured - previous if previous > -math.inf else None
                previous = captured
                self._behind = arrival - captured >= OLDEST_FRAME
                if self._wanted.is_set() and not self._behind:
                    decoded, image = self._device.retrieve()
                    if decoded:
                        self._wanted.clear()
                        self._frames.put(Frame(image, captured, interval=interval))
        finally:
            self._frames.put(None)
            self._device.release()

    def read(self, not_before: float = 0.0, *, both: bool = True) -> Frame:
        sleep_until(not_before)
        self._wanted.set()
        try:
            frame = self._frames.get(timeout=self._patience)
        except queue.Empty:
            frame = None
        if frame is None and self._behind:
            raise CameraError(
                f"The camera {self._label} has fallen behind, so its pictures are old; "
                "lower its picture size or frame rate, or check its connection"
            )
        if frame is None:
            raise CameraError(f"The camera {self._label} stopped giving frames; check its cable")
        self._patience = FRAME_DEADLINE
        return frame

    def close(self) -> None:
        self._closing.set()
        self._thread.join(0.5)  # It may be stuck in the driver, where nothing can interrupt it.


def _open_usb(source: str, settings: CameraSettings) -> cv2.VideoCapture:
    device = device_name(source)
    if not Path(device).exists():
        raise CameraError(f"There is no camera at {device}; check its cable and the camera source")
    if not os.access(device, os.R_OK | os.W_OK):
        raise CameraError(f"This user may not open {device}; add it to the video group")
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    width, height = settings.capture_size
    # USB 2 carries uncompressed video at full rate only for one camera, and only up to 640 x 480.
    if settings.paired or width * height > 640 * 480:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    second_of_two = source == settings.second_source and source_kind(settings.source) == "usb"
    if not (second_of_two and _slow_down(capture)):
        capture.set(cv2.CAP_PROP_FPS, _USB_FRAME_RATE)
    # A device that another program streams from can still open, and then gives nothing.
    if not capture.isOpened() or not capture.grab():
        capture.release()
        raise CameraError(f"{device} is busy or is not a camera; stop whatever is using it")
    return capture


def _slow_down(capture: cv2.VideoCapture) -> bool:
    """False if the camera has no rate between half and full. At half, the skew would stay put."""
    for rate in _SECOND_USB_FRAME_RATES:
        capture.set(cv2.CAP_PROP_FPS, rate)  # The driver takes the nearest rate that it has.
        if _USB_FRAME_RATE / 2 < round(capture.get(cv2.CAP_PROP_FPS)) < _USB_FRAME_RATE:
            return True
    return False


def _open_rtsp(source: str) -> cv2.VideoCapture:
    limits = [
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * _CONNECT_SECONDS),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * _KEY_FRAME_SECONDS),
    ]
    capture = cv2.VideoCapture(escape_password(source), cv2.CAP_FFMPEG, limits)
    if not capture.isOpened():
        raise CameraError(
            f"The camera {source_label(source)} did not answer; check its address and password"
        )
    if not capture.grab():
        capture.release()
        raise CameraError(
            f"The camera {source_label(source)} sent no whole picture; set its key frame interval "
            "to a few seconds"
        )
    return capture


def escape_password(address: str) -> str:
    """Percent-encode a password that was typed as it is, such as one with # or / in it."""
    scheme, _, rest = address.partition("://")
    well_formed = re.match(r"([^/?#]*@)?([\w.-]+|\[[\w:%]+\])(:\d+)?(/|\?|$)", rest)
    login, at, place = rest.rpartition("@")
    if well_formed or not at:
        return address
    return f"{scheme}://{quote(login, safe=':%')}@{place}"
