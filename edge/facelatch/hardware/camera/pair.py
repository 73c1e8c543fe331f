"""Two live cameras read as one. When either fails, the other goes on alone until it is back."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

from facelatch.hardware.camera.frame import Camera, CameraError, Frame, sleep_until

RETRY_SECONDS = 3.0
_OPEN_SECONDS = 15.0
#: How long one camera may keep the other waiting.
_PATIENCE = 1.0
#: Both cameras are read this often even if one view would do, to watch them and keep them in step.
_CHECK_SECONDS = 1.0
#: At 30 frames a second, views further apart than this are not each other's nearest.
_HALF_FRAME = 0.018
_MOST_REREADS = 3


class _Feed:
    """One camera on a thread of its own, since opening, reading and closing can each hang."""

    def __init__(self, label: str, open_camera: Callable[[], Camera]) -> None:
        self.camera: Camera | None = None
        self.tried = threading.Event()
        self._late = self.fault = f"The camera {label} is not answering; check its cable"
        self._open_camera = open_camera
        self._closing = threading.Event()
        self._requests: queue.SimpleQueue[Future[Frame | None] | None] = queue.SimpleQueue()
        self._request: Future[Frame | None] | None = None
        self.thread = threading.Thread(target=self._keep_open, name="camera", daemon=True)
        self.thread.start()

    def ask(self) -> Future[Frame | None] | None:
        """The next frame. None at once if the camera is out, or still owes the last one."""
        if self.camera is None or (self._request and not self._request.done()):
            return None
        self._request = Future()
        self._requests.put(self._request)
        return self._request

    def _keep_open(self) -> None:
        while not self._closing.is_set():
            try:
                with self._open_camera() as camera:
                    camera.read()  # A camera that opens may yet give nothing.
                    self.camera, self.fault = camera, self._late
                    self.tried.set()
                    self._serve(camera)
            except Exception as error:  # Whatever a driver raises, the other camera goes on.
                self.fault = str(error)
            self.tried.set()
            self._closing.wait(RETRY_SECONDS)

    def _serve(self, camera: Camera) -> None:
        while request := self._requests.get():
            try:
                request.set_result(camera.read())
            except Exception as error:
                self.camera, self.fault = None, str(error)
                request.set_result(None)
                raise

    def close(self) -> None:
        self._closing.set()
        self._requests.put(None)


class CameraPair(Camera):
    """`cameras` holds, under each one's label, the call that opens it."""

    def __init__(self, cameras: dict[str, Callable[[], Camera]]) -> None:
        self._feeds = [_Feed(label, open_camera) for label, open_camera in cameras.items()]
        self._next_check = 0.0
        give_up = time.monotonic() + _OPEN_SECONDS
        for feed in self._feeds:
            feed.tried.wait(max(0.0, give_up - time.monotonic()))
        if not any(feed.camera for feed in self._feeds):
            self.close()
            raise CameraError(self._feeds[0].fault)

    def read(self, not_before: float = 0.0, *, both: bool = True) -> Frame:
        sleep_until(not_before)
        one_will_do = not both and time.monotonic() < self._next_check
        if one_will_do and (frame := _next_frames(self._feeds[:1])[0]):
            return frame
        first, second = self._nearest_views()
        if first and second:
            self._next_check = time.monotonic() + _CHECK_SECONDS
            if follower := self._feeds[1].camera:
                follower.shift_timing(first.time - second.time, first.time)
            return replace(first, second=second)
        self._next_check = 0.0
        fault = self._feeds[1 if first else 0].fault
        if alone := first or second:
            return replace(alone, fault=fault, camera=0 if first else 1)
        raise CameraError(fault)

    def _nearest_views(self) -> list[Frame | None]:
        """A frame from each. While they are far apart, the earlier is replaced by its next."""
        views = _next_frames(self._feeds)
        for _ in range(_MOST_REREADS):
            first, second = views
            if not first or not second or abs(first.time - second.time) <= _HALF_FRAME:
                break
            earlier, later = (0, second) if first.time < second.time else (1, first)
            (newer,) = _next_frames([self._feeds[earlier]])
            if newer and abs(newer.time - later.time) >= abs(first.time - second.time):
                break
            views[earlier] = newer
            if newer and newer.time >= later.time:
                break
        return views

    def expose_for(self, face_brightness: float | None, now: float) -> bool:
        cameras = [camera for feed in self._feeds if (camera := feed.camera)]
        settling = [camera.expose_for(face_brightness, now) for camera in cameras]
        return any(settling)

    def close(self) -> None:
        for feed in self._feeds:
            feed.close()
        for feed in self._feeds:
            feed.thread.join(_PATIENCE)


def _next_frames(feeds: list[_Feed]) -> list[Frame | None]:
    """Asks all at once, so that their frames are of one moment. None for any that gave nothing."""
    requests = [feed.ask() for feed in feeds]
    asked = [request for request in requests if request]
    wait(asked, _PATIENCE, FIRST_COMPLETED)
    wait(asked, _PATIENCE if len(asked) > 1 else 0)
    return [request.result() if request and request.done() else None for request in requests]
