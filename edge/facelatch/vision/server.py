"""Answers `facelatch.vision.client`. Each caller has a thread, so none can hold up the door."""

import base64
import json
import queue
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import cv2

from facelatch.errors import Refusal
from facelatch.face.finder import FaceFinder
from facelatch.face.landmarks import Face
from facelatch.face.quality import assess
from facelatch.hardware.camera.frame import Frame
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.vision.client import FaceReading, VisitReading
from facelatch.vision.guide import Guide

Reply = dict[str, Any]

_PREVIEW_SIDE = 640
_PATIENCE = 3.0
_NO_PICTURES = {"error": "The door's camera gives no pictures; check it with facelatch doctor"}


@dataclass(frozen=True)
class Snapshot:
    frame: Frame
    face: Face | None
    visit: VisitReading | None
    taken: float = field(default_factory=time.monotonic)


class EnrolmentRequest:
    """The door loop calls `see` while the request is `open`; the caller's thread reads replies."""

    def __init__(self) -> None:
        self.open = True
        self._replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        self._guide: Guide | None = None

    def see(self, frame: Frame, finder: FaceFinder) -> None:
        self._guide = guide = self._guide or Guide(finder, frame.time)
        if frame.time >= guide.next_look:
            self._replies.put(asdict(guide.see(frame)))
        if guide.done:
            self.open = False
            try:
                self._replies.put({"views": [_text(v.to_bytes()) for v in guide.album.views()]})
            except Refusal as refusal:
                self._replies.put({"refusal": refusal.reason, "message": str(refusal)})

    def replies(self) -> Iterator[Reply]:
        try:
            while "prompt" in (reply := self._replies.get(timeout=_PATIENCE)):
                yield reply
            yield reply
        except queue.Empty:
            yield _NO_PICTURES


class Server:
    def __init__(self, home: Home) -> None:
        #: Set by the door loop after each frame.
        self.snapshot: Snapshot | None = None
        self.enrolment: EnrolmentRequest | None = None
        self._enrolling = threading.Lock()
        self._listener = sockets.listen(home, home.vision_socket)
        threading.Thread(target=self._accept, name="server", daemon=True).start()

    def _accept(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, connection.makefile("rb") as lines:
            connection.settimeout(_PATIENCE)
            request = lines.readline(32).strip()
            if request == b"preview":
                _send(connection, self._preview())
            elif request == b"enrol":
                self._enrol(connection)

    def _enrol(self, connection: socket.socket) -> None:
        # A caller who has left is noticed only at the next frame, so a new one waits for that.
        if not self._enrolling.acquire(timeout=_PATIENCE):
            _send(connection, {"error": "Someone else is being enrolled at the camera; wait"})
            return
        try:
            self.enrolment = EnrolmentRequest()
            for reply in self.enrolment.replies():
                _send(connection, reply)
        finally:
            self.enrolment = None
            self._enrolling.release()

    def _preview(self) -> Reply:
        snapshot = self.snapshot
        if snapshot is None or time.monotonic() - snapshot.taken > _PATIENCE:
            return _NO_PICTURES
        image = snapshot.frame.image
        zoom = min(1.0, _PREVIEW_SIDE / max(image.shape[:2]))
        small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        return {
            "jpeg": _text(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()),
            "width": small.shape[1],
            "height": small.shape[0],
            "face": snapshot.face and asdict(_reading(snapshot.face, zoom)),
            "visit": snapshot.visit and asdict(snapshot.visit),
        }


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


def _send(connection: socket.socket, reply: Reply) -> None:
    connection.sendall(json.dumps(reply, default=float).encode() + b"\n")


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
