"""The live view, with what helps to aim the camera."""

import base64
from dataclasses import asdict

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelatch.admin.state import Shared
from facelatch.reasons import Reason
from facelatch.vision.client import FaceReading, Progress, VisitReading, preview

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
    """The camera's newest picture. Nothing of it is stored."""
    seen = preview(shared.home)
    fault = seen.face.hint if seen.face else Reason.NO_FACE
    shown = {
        "jpeg": base64.b64encode(seen.jpeg).decode(),
        "advice": fault.text if fault else "A good view",
        "hints": hints(seen.face) if seen.face else {},
        "enrolment": shared.progress,
    }
    return Picture.model_validate(asdict(seen) | shown)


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
