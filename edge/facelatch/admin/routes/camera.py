"""The live view, with what helps to aim the camera."""

import base64
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from facelatch.admin.routes.forms import JpegResponse
from facelatch.admin.state import Actor, Shared
from facelatch.door.feed import status_of
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.vision.client import (
    CameraReport,
    FaceReading,
    Preview,
    Progress,
    VisionUnavailable,
    VisitReading,
    health,
    learn_geometry,
    preview,
)

_NO_PICTURE = {
    "stopped": "There is no picture, because the door program is stopped; start it",
    "off": "The camera is off, because no way in uses a face; see Door rules under Settings",
    "starting": "The camera is starting",
}

router = APIRouter(tags=["camera"])


class Hint(BaseModel):
    good: bool
    words: str


class Picture(BaseModel):
    jpeg: str = Field(description="In base 64.")
    width: int
    height: int
    face: FaceReading | None
    advice: str
    hints: dict[str, Hint] = Field(description="On the face's size, light and pose.")
    visit: VisitReading | None
    enrolment: Progress | None


@router.get("/camera")
def get_picture(shared: Shared) -> Picture:
    """The camera's newest picture. Nothing of it is stored. A 503 says why there is none."""
    seen = _preview(shared.home)
    found = hints(seen.face) if seen.face else {}
    shown = {
        "jpeg": base64.b64encode(seen.jpeg).decode(),
        "advice": advice(seen.face, found),
        "hints": found,
        "enrolment": shared.progress,
    }
    return Picture.model_validate(asdict(seen) | shown)


@router.get("/camera.jpg", response_class=JpegResponse)
def get_jpeg(
    shared: Shared,
    token: Annotated[str, Query(description="A picture token, in place of the header.")] = "",
) -> JpegResponse:
    """The newest picture as a plain JPEG, for a dashboard."""
    return JpegResponse(_preview(shared.home).jpeg)


@router.get("/camera/health")
def get_camera_health(shared: Shared) -> CameraReport:
    """What is wrong with the cameras, and whether the geometry of a pair has been learnt."""
    return health(shared.home)


@router.post("/camera/geometry", status_code=204)
def learn_camera_geometry(shared: Shared, actor: Actor, request: Request) -> None:
    """Learn how two cameras are mounted, from a face. `/camera` has the prompts meanwhile."""
    with shared.guiding(request) as show:
        learn_geometry(shared.home, show)
    shared.record("cameras_set_up", actor, "The pair's geometry was learnt")


@router.get("/door/ring.jpg", response_class=JpegResponse)
def get_ring_picture(
    shared: Shared,
    time: Annotated[float | None, Query(description="Which ring; by default the latest.")] = None,
) -> JpegResponse:
    """Who rang in the last two minutes, if `ring_picture` is on."""
    ring = shared.rings.latest
    if ring is None or time not in (None, ring.time):
        raise HTTPException(404, "There is no picture of a recent ring")
    return JpegResponse(ring.jpeg)


def _preview(home: Home) -> Preview:
    try:
        return preview(home)
    except VisionUnavailable as error:
        status = status_of(home)
        reason = _NO_PICTURE.get(status.camera if status else "stopped")
        raise VisionUnavailable(reason or str(error)) from None


def advice(face: FaceReading | None, found: dict[str, Hint]) -> str:
    """The one thing to mend first. A view is called good only if every hint is."""
    if face is None:
        return Reason.NO_FACE.text
    if face.hint:
        return face.hint.text
    faults = " and ".join(hint.words.lower() for hint in found.values() if not hint.good)
    return f"Usable, but {faults} for enrolling" if faults else "A good view"


def hints(face: FaceReading) -> dict[str, Hint]:
    """All three at once, by enrolment's limits, so that a camera is aimed with room to spare."""
    from facelatch.face.quality import ENROLMENT

    def hint(fine: str, *faults: tuple[bool, str]) -> Hint:
        words = next((words for found, words in faults if found), fine)
        return Hint(good=words == fine, words=words)

    return {
        "size": hint("Good size", (face.eye_distance < ENROLMENT.eye_distance, "Too far")),
        "light": hint(
            "Good light",
            (face.brightness < ENROLMENT.brightness, "Too dark"),
            (face.hint is Reason.TOO_BRIGHT, "Too bright"),
        ),
        "pose": hint(
            "Good pose",
            (abs(face.yaw) > ENROLMENT.yaw, "Turned"),
            (abs(face.pitch) > ENROLMENT.pitch, "Tilted"),
        ),
    }
