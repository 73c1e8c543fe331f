"""Faces from photos or the door's camera."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, File, Request, UploadFile
from pydantic import BaseModel, Field

from facelatch.admin.routes.forms import Body, Id
from facelatch.admin.routes.people import Member, member
from facelatch.admin.state import Api, Shared
from facelatch.api import Crop, Facelatch, PhotoReport, Upload
from facelatch.vision.client import enrolment_crops

router = APIRouter(tags=["enrolment"])

Mode = Literal["add", "replace"]
Consent = Annotated[
    str, Field(pattern=r"\S", max_length=500, description="How they agreed to a stored face.")
]


class Photo(BaseModel):
    name: str
    reason: str | None = Field(description="Why it was refused; null if it was good.")
    message: str
    kept: bool

    @classmethod
    def of(cls, report: PhotoReport) -> "Photo":
        return cls(**report._asdict())


class Enrolled(BaseModel):
    person: Member
    photos: list[Photo]
    warnings: list[str]


class Sitting(Body):
    consent: Consent
    mode: Mode = "add"
    twin: bool = Field(False, description="Accept a face that seems to be someone else's.")


class PhotoSitting(Sitting):
    photos: list[UploadFile]


@router.post("/people/{person_id}/photos")
def enrol_from_photos(
    person_id: Id, sitting: Annotated[PhotoSitting, File()], api: Api
) -> Enrolled:
    """Add looks, or replace them all. The photos themselves are not kept."""
    return _enrol(api, person_id, uploads(sitting.photos), sitting)


@router.post("/people/{person_id}/camera")
def enrol_at_the_door(
    person_id: Id, sitting: Sitting, api: Api, shared: Shared, request: Request
) -> Enrolled:
    """Takes up to 30 seconds, during which `/camera` has the prompts to pass on."""
    api.check_editable()
    api.person(person_id)
    with shared.guiding(request) as show:
        crops = [Crop(crop) for crop in enrolment_crops(shared.home, show)]
    return _enrol(api, person_id, crops, sitting)


def _enrol(
    api: Facelatch, person_id: int, faces: Sequence[Upload | Crop], sitting: Sitting
) -> Enrolled:
    person = api.person(person_id)
    name = f"#{person.member_id}" if person.member_id else person.name  # Names may be shared.
    done = api.enrol(name, faces, mode=sitting.mode, consent=sitting.consent, twin=sitting.twin)
    photos = [Photo.of(report) for report in done.photos]
    return Enrolled(person=member(done.person, api), photos=photos, warnings=done.warnings)


def uploads(files: Sequence[UploadFile]) -> list[Upload]:
    return [Upload(file.filename or "photo", file.file.read()) for file in files]
