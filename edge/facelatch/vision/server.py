"""Answers `facelatch.vision.client`. Each caller has a thread, so none can hold up the door."""

import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import cv2

from facelatch.errors import FacelatchError, Refusal
from facelatch.face.landmarks import Face
from facelatch.face.quality import assess
from facelatch.hardware.camera.frame import Frame
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.ipc.framing import Channel
from facelatch.liveness.geometry import Geometry
from facelatch.recogniser import Recogniser
from facelatch.vision.client import (
    ONE_CAMERA,
    Ask,
    CameraReport,
    FaceReading,
    Failed,
    Finished,
    HealthReply,
    Preview,
    PreviewReply,
    ProgressReply,
    Reply,
    VisitReading,
)
from facelatch.vision.guide import Guide
from facelatch.vision.pair_guide import PairGuide

_PREVIEW_SIDE = 640
_PATIENCE = 3.0
_NO_PICTURES = Failed("The door's camera gives no pictures; check it with facelatch doctor")


@dataclass(frozen=True)
class Snapshot:
    frame: Frame
    face: Face | None
    visit: VisitReading | None
    cameras: CameraReport
    taken: float = field(default_factory=time.monotonic)


class Guidance:
    """A request to guide the person at the camera, for enrolment or to learn the pair's geometry.

    The door loop calls `see` while it is `open`, and the caller's thread reads the replies.
    """

    def __init__(self, request: Ask) -> None:
        self.open = True
        self.enrols = request.what == "enrol"
        self._replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        self._guide: Guide | PairGuide | None = None

    def see(self, frame: Frame, recogniser: Recogniser, keep: Callable[[Geometry], None]) -> None:
        if self._guide is None and self.enrols:
            self._guide = Guide(recogniser.finder, frame.time)
        self._guide = guide = self._guide or PairGuide(recogniser, frame.time)
        if frame.time >= guide.next_look:
            self._replies.put(ProgressReply(guide.see(frame)))
        if guide.done:
            self.open = False
            self._replies.put(_last_reply(guide, keep))

    def replies(self) -> Iterator[Reply]:
        try:
            while isinstance(reply := self._replies.get(timeout=_PATIENCE), ProgressReply):
                yield reply
            yield reply
        except queue.Empty:
            yield _NO_PICTURES


def _last_reply(guide: Guide | PairGuide, keep: Callable[[Geometry], None]) -> Reply:
    try:
        if isinstance(guide, Guide):
            return Finished(tuple(view.to_bytes() for view in guide.album.views()))
        keep(guide.geometry())
    except FacelatchError as error:
        return Failed(str(error), error.reason if isinstance(error, Refusal) else None)
    except OSError as error:
        return Failed(f"What was learnt cannot be saved ({error.strerror}); check the disk")
    return Finished()


class Server:
    def __init__(self, home: Home) -> None:
        #: Set by the door loop after each frame.
        self.snapshot: Snapshot | None = None
        self.guidance: Guidance | None = None
        self._guiding = threading.Lock()
        self._listener = sockets.listen(home, home.vision_socket)
        threading.Thread(target=self._accept, name="server", daemon=True).start()

    def _accept(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        connection.settimeout(_PATIENCE)
        with suppress(OSError), Channel[Ask](connection, Ask) as channel:
            request, snapshot = channel.receive(_PATIENCE), self.snapshot
            if request is None:
                return
            if request.what == "enrol":
                self._guide(request, channel)
            elif snapshot is None or time.monotonic() - snapshot.taken > _PATIENCE:
                channel.send(_NO_PICTURES)
            elif request.what == "preview":
                channel.send(PreviewReply(_preview(snapshot)))
            elif request.what == "health":
                channel.send(HealthReply(snapshot.cameras))
            elif snapshot.cameras.cameras < 2:
                channel.send(Failed(ONE_CAMERA))
            else:
                self._guide(request, channel)

    def _guide(self, request: Ask, channel: Channel[Ask]) -> None:
        # A caller who has left is noticed only at the next frame, so a new one waits for that.
        if not self._guiding.acquire(timeout=_PATIENCE):
            channel.send(Failed("Someone else is being guided at the camera; wait"))
            return
        try:
            self.guidance = Guidance(request)
            for reply in self.guidance.replies():
                channel.send(reply)
        finally:
            self.guidance = None
            self._guiding.release()


def _preview(snapshot: Snapshot) -> Preview:
    image = snapshot.frame.image
    zoom = min(1.0, _PREVIEW_SIDE / max(image.shape[:2]))
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
    face = _reading(snapshot.face, zoom) if snapshot.face else None
    return Preview(jpeg, small.shape[1], small.shape[0], face, snapshot.visit)


def _reading(face: Face, zoom: float) -> FaceReading:
    quality = assess(face)
    outline = cv2.convexHull((face.mesh[:, :2] * zoom).astype("int32"))[:, 0].tolist()
    return FaceReading(
        outline,
        quality.reason,
        quality.eye_distance,
        quality.brightness,
        quality.sharpness,
        quality.yaw,
        quality.pitch,
    )
