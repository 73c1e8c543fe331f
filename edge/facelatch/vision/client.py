"""Asks the running door's vision process for pictures. Light to import: no NumPy or OpenCV."""

import base64
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from facelatch.errors import FacelatchError, Refusal
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.reasons import Reason

_TIMEOUT = 5.0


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


@dataclass(frozen=True)
class Preview:
    jpeg: bytes
    width: int
    height: int
    face: FaceReading | None
    visit: VisitReading | None


@dataclass(frozen=True)
class Progress:
    """Where guided enrolment has got to."""

    #: What to ask of the person now, as a sentence.
    prompt: str
    have: int
    need: int


def preview(home: Home) -> Preview:
    """The newest picture, at most 640 pixels a side. Raises `VisionUnavailable`."""
    reply = next(_replies(home, "preview"))
    face, visit = reply["face"], reply["visit"]
    return Preview(
        base64.b64decode(reply["jpeg"]),
        reply["width"],
        reply["height"],
        face and FaceReading(**face | {"hint": face["hint"] and Reason(face["hint"])}),
        visit and VisitReading(**visit | {"reason": visit["reason"] and Reason(visit["reason"])}),
    )


def enrolment_crops(home: Home, on_progress: Callable[[Progress], None]) -> list[bytes]:
    """Guide the person at the running door's camera, and return `View.to_bytes()` crops.

    The door takes no visits meanwhile. Raises `Refusal` if no good views were had in time.
    """
    replies = _replies(home, "enrol")
    while "views" not in (reply := next(replies)):
        on_progress(Progress(**reply))
    return [base64.b64decode(view) for view in reply["views"]]


def is_watching(home: Home) -> bool:
    """Whether a running door holds the camera."""
    try:
        sockets.connect(home.vision_socket, _TIMEOUT).close()
    except OSError:
        return False
    return True


def _replies(home: Home, request: str) -> Iterator[dict[str, Any]]:
    home.check_access()
    try:
        with sockets.connect(home.vision_socket, _TIMEOUT) as connection:
            connection.sendall(f"{request}\n".encode())
            with connection.makefile("rb") as lines:
                for line in lines:
                    reply = json.loads(line)
                    if "refusal" in reply:
                        raise Refusal(Reason(reply["refusal"]), reply["message"])
                    if "error" in reply:
                        raise VisionUnavailable(reply["error"])
                    yield reply
    except (OSError, ValueError) as error:
        raise VisionUnavailable(
            "The door's camera is not answering; check it with facelatch doctor"
        ) from error
    raise VisionUnavailable("The door's camera stopped; try again")
