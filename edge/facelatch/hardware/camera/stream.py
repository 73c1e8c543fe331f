"""USB and RTSP cameras, through OpenCV."""

import os
import queue
import threading
import time
from pathlib import Path

import cv2

from facelatch.hardware.camera.frame import FRAME_DEADLINE, Camera, CameraError, Frame, sleep_until
from facelatch.settings.camera import CameraSettings, source_kind, source_label

_CONNECT_SECONDS = 5
#: A stream may have to wait for a key frame, and a webcam to warm up.
_FIRST_FRAME_SECONDS = 5.0


class StreamCamera(Camera):
    """A thread drains the driver's queue, so that what is read is never old video."""

    def __init__(self, source: str, settings: CameraSettings) -> None:
        super().__init__(settings)
        self._label = source_label(source)
        self._device = (
            _open_usb(source, settings) if source_kind(source) == "usb" else _open_rtsp(source)
        )
        self._patience = _FIRST_FRAME_SECONDS
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._frames: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._drain, name="camera", daemon=True)
        self._thread.start()

    def _drain(self) -> None:
        try:
            while not self._closing.is_set() and self._device.grab():
                if self._wanted.is_set():
                    taken = time.monotonic()
                    decoded, image = self._device.retrieve()
                    if decoded:
                        self._wanted.clear()
                        self._frames.put(Frame(image, taken))
        finally:
            self._frames.put(None)
            self._device.release()

    def _capture(self, not_before: float) -> Frame:
        sleep_until(not_before)
        self._wanted.set()
        try:
            frame = self._frames.get(timeout=self._patience)
        except queue.Empty:
            frame = None
        if frame is None:
            raise CameraError(f"The camera {self._label} stopped giving frames; check its cable")
        self._patience = FRAME_DEADLINE
        return frame

    def close(self) -> None:
        self._closing.set()
        self._thread.join(0.5)  # It may be stuck in the driver, where nothing can interrupt it.


def _open_usb(source: str, settings: CameraSettings) -> cv2.VideoCapture:
    device = f"/dev/video{source}" if source.isdigit() else source
    if not Path(device).exists():
        raise CameraError(f"There is no camera at {device}; check its cable and the camera source")
    if not os.access(device, os.R_OK | os.W_OK):
        raise CameraError(f"This user may not open {device}; add it to the video group")
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
    # A device that another program streams from can still open, and then gives nothing.
    if not capture.isOpened() or not capture.grab():
        capture.release()
        raise CameraError(f"{device} is busy or is not a camera; stop whatever is using it")
    return capture


def _open_rtsp(source: str) -> cv2.VideoCapture:
    limits = [
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * _CONNECT_SECONDS),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * _CONNECT_SECONDS),
    ]
    capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, limits)
    if not capture.isOpened():
        raise CameraError(
            f"The camera {source_label(source)} did not answer; check its address and password"
        )
    return capture
