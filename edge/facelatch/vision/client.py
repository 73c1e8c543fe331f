"""Asks the running door's vision process for pictures. Light to import: no NumPy or OpenCV."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from facelatch.errors import FacelatchError, Refusal
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.ipc.framing import Channel, Message
from facelatch.reasons import Reason

ONE_CAMERA = "There is only one camera; add a second with: facelatch setup"

_TIMEOUT = 5.0
_LONGEST_REPLY = 8_000_000
_NOT_ANSWERING = "The door's camera is not answering; check it with facelatch doctor"

#: Whether the pair's geometry has been learnt, and whether faces still agree with it.
GeometryState = Literal["none", "learnt", "knocked"]


class VisionUnavailable(FacelatchError):
    """The door is not running, or its camera gives no pictures."""


@dataclass(frozen=True)
class FaceReading:
    """The face in a preview, in that picture's pixels."""

    outline: list[tuple[int, int]]
    #: What would stop this face from being used, or None.
    hint: Reason | None
    eye_distance: float
    brightness: float
    sharpness: float
    yaw: float
    pitch: float


@dataclass(frozen=True)
class VisitReading:
    """How the latest visit went, for the on-site test. It names nobody."""

    number: int
    #: `Reason.MATCH` if the visitor was proposed for entry; None while the visit goes on.
    reason: Reason | None
    #: The identity score and what it had to reach.
    score: float | None
    threshold: float | None
    #: The passive check's mean, from 0 (a picture) to 1 (live).
    live_score: float | None
    #: The furthest that the head turned, where 1 is enough to answer a prompt.
    turn: float
    #: The angle in radians under which the face showed depth; 0.035 is enough.
    relief: float | None = None


@dataclass(frozen=True)
class Preview:
    jpeg: bytes
    width: int
    height: int
    face: FaceReading | None
    visit: VisitReading | None


@dataclass(frozen=True)
class Progress:
    """How far guided enrolment, or learning a pair of cameras, has come."""

    #: What to ask of the person now, as a sentence.
    prompt: str
    have: int
    need: int


@dataclass(frozen=True)
class CameraReport:
    #: `Reason.SECOND_CAMERA_FAULT`, `Reason.POOR_CAMERA`, or None if all is well.
    fault: Reason | None
    #: The fault's cause, a semicolon, and its fix.
    text: str
    #: None unless the camera is slow: under about 7.
    frames_a_second: float | None
    cameras: int
    geometry: GeometryState


class Ask(Message, frozen=True):
    what: Literal["preview", "health", "enrol", "learn_geometry"]


class PreviewReply(Message, frozen=True):
    preview: Preview


class HealthReply(Message, frozen=True):
    report: CameraReport


class ProgressReply(Message, frozen=True):
    progress: Progress


class Finished(Message, frozen=True):
    crops: tuple[bytes, ...] = ()


class Failed(Message, frozen=True):
    text: str
    #: Set if the person at the camera was refused.
    reason: Reason | None = None


Reply = PreviewReply | HealthReply | ProgressReply | Finished | Failed
Wanted = TypeVar("Wanted", bound=Message)


def preview(home: Home) -> Preview:
    """The newest picture, at most 640 pixels a side. Raises `VisionUnavailable`."""
    return _ask(home, Ask("preview"), PreviewReply).preview


def health(home: Home) -> CameraReport:
    """What the running door knows of its cameras. Raises `VisionUnavailable`."""
    return _ask(home, Ask("health"), HealthReply).report


def enrolment_crops(home: Home, on_progress: Callable[[Progress], None]) -> list[bytes]:
    """Guide the person at the running door's camera, and return `View.to_bytes()` crops.

    The door takes no visits meanwhile. Raises `Refusal` if no good views were had in time.
    """
    return list(_ask(home, Ask("enrol"), Finished, on_progress).crops)


def learn_geometry(home: Home, on_progress: Callable[[Progress], None]) -> None:
    """Guide the person at the running door's two cameras, and keep how the pair is mounted.

    It takes up to a minute, with no visits. Raises `FacelatchError`, with the cause and the fix.
    """
    _ask(home, Ask("learn_geometry"), Finished, on_progress)


def is_watching(home: Home) -> bool:
    """Whether a running door holds the camera."""
    try:
        sockets.connect(home.vision_socket, _TIMEOUT).close()
    except OSError:
        return False
    return True


def _ask(
    home: Home,
    request: Ask,
    wanted: type[Wanted],
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Wanted:
    home.check_access()
    try:
        connection = sockets.connect(home.vision_socket, _TIMEOUT)
        with Channel[Reply](connection, Reply, _LONGEST_REPLY) as channel:
            channel.send(request)
            while isinstance(reply := channel.receive(_TIMEOUT), ProgressReply):
                on_progress(reply.progress)
    except OSError as error:
        raise VisionUnavailable(_NOT_ANSWERING) from error
    if isinstance(reply, wanted):
        return reply
    if isinstance(reply, Failed) and reply.reason:
        raise Refusal(reply.reason, reply.text)
    raise VisionUnavailable(reply.text if isinstance(reply, Failed) else _NOT_ANSWERING)
