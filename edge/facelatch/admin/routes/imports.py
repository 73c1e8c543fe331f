"""Imports of many people, from a spreadsheet or a folder of photos."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from typing import Annotated

from fastapi import APIRouter, File, Query, UploadFile
from pydantic import BaseModel, Field

from facelatch.admin.routes.enrolment import Consent, Photo, uploads
from facelatch.admin.routes.forms import Body, Text
from facelatch.admin.state import Api
from facelatch.admin.wording import counted, day_and_time, ending, ways, without_options
from facelatch.api import Candidate, Outcome

router = APIRouter(tags=["imports"])


class Imported(BaseModel):
    name: str
    row: int | None
    enrolled: bool = Field(description="In a preview: whether they would be.")
    reason: str
    message: str
    details: list[str] = Field(description="What was read for them, in words, but for a PIN.")
    photos: list[Photo]
    warnings: list[str]

    @classmethod
    def of(cls, candidate: Candidate, outcome: Outcome, zone: tzinfo | None) -> "Imported":
        shown = {
            "enrolled": outcome.enrolled,
            "message": without_options(outcome.message),
            "details": candidate_details(candidate, zone) if outcome.enrolled else [],
            "photos": [Photo.of(report) for report in outcome.photos],
        }
        return cls.model_validate(vars(outcome) | shown)


class ImportedSheet(BaseModel):
    people: list[Imported]
    ignored_columns: list[str]


class Import(Body):
    preview: bool = Field(False, description="Say what would happen, and save nothing.")
    add: bool = Field(False, description="Add to someone of the same name, rather than skip them.")


class PhotoImport(Import):
    name: Text
    consent: Consent
    photos: list[UploadFile]


class SheetImport(Import):
    file: UploadFile


@router.post("/imports/photos")
def import_from_photos(given: Annotated[PhotoImport, File()], api: Api) -> Imported:
    """One subfolder of a folder of people."""
    candidate = Candidate(given.name, uploads(given.photos), consent=given.consent)
    (outcome,) = api.import_people([candidate], preview=given.preview, add=given.add)
    return Imported.of(candidate, outcome, api.zone())


@router.post("/imports/spreadsheet")
def import_from_spreadsheet(given: Annotated[SheetImport, File()], api: Api) -> ImportedSheet:
    """A CSV file with a row for each person."""
    sheet = api.read_sheet(given.file.file.read())
    outcomes = api.import_people(sheet.candidates, preview=given.preview, add=given.add)
    pairs, zone = zip(sheet.candidates, outcomes, strict=True), api.zone()
    people = [Imported.of(candidate, outcome, zone) for candidate, outcome in pairs]
    return ImportedSheet(people=people, ignored_columns=sheet.ignored)


@router.get("/roster-warnings")
def roster_warnings(api: Api, more: Annotated[int, Query(ge=0, le=100_000)] = 0) -> Sequence[str]:
    """What the number of faces, with `more` to come, means for entry by face alone."""
    return api.roster_warnings(more)


def candidate_details(candidate: Candidate, zone: tzinfo | None) -> list[str]:
    def when(word: str, moment: float | None, words: Callable[[datetime], str]) -> str | None:
        return f"{word} {words(datetime.fromtimestamp(moment, zone))}" if moment else None

    access = candidate.access
    details = [
        counted(len(candidate.photos), "photo") if candidate.photos else None,
        *(f"Card {card}" for card in candidate.cards),
        candidate.pin and "PIN",
        *access.get("groups", ()),
        access.get("schedule"),
        ways(access.get("entry") or ()),
        when("From", access.get("valid_from"), day_and_time),
        when("Until", access.get("valid_until"), ending),
        "Suspended" if access.get("suspended") else None,
    ]
    return [detail for detail in details if detail]
