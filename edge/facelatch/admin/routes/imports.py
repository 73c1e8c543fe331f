"""Imports of many people, from a spreadsheet or a folder of photos, and syncs with a list."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Annotated

from fastapi import APIRouter, File, Query, UploadFile
from pydantic import BaseModel, Field, Json

from facelatch.admin.routes.enrolment import Consent, Photo, uploads
from facelatch.admin.routes.forms import Body, Text
from facelatch.admin.state import Api
from facelatch.admin.wording import day_and_time, ending, ways, without_options
from facelatch.api import Access, Candidate, Facelatch, Outcome
from facelatch.lists.candidate import Effect
from facelatch.lists.changes import Change, Kind
from facelatch.lists.sheet import Sheet
from facelatch.system.plurals import counted

router = APIRouter(tags=["imports"])


class Imported(BaseModel):
    name: str
    row: int | None
    enrolled: bool = Field(description="In a preview: whether they would be.")
    effect: Effect | None = Field(description="Null if they were left out.")
    present: bool = Field(description="Whether they were left out only for being here already.")
    reason: str
    message: str
    details: list[str] = Field(description="What was read or changed, in words, but for a PIN.")
    photos: list[Photo]
    warnings: list[str]

    @classmethod
    def of(cls, candidate: Candidate, outcome: Outcome, zone: tzinfo | None) -> "Imported":
        is_new = outcome.effect == "added"
        shown = {
            "enrolled": outcome.enrolled,
            "message": without_options(outcome.message),
            "details": candidate_details(candidate, zone) if is_new else outcome.changes,
            "photos": [Photo.of(report) for report in outcome.photos],
            "warnings": [without_options(warning) for warning in outcome.warnings],
        }
        return cls.model_validate(vars(outcome) | shown)


class Question(BaseModel):
    key: str = Field(description="Its key in `answers`.")
    text: str
    choices: Mapping[str, str] = Field(description="Each possible answer, with what it means.")
    blocking: bool = Field(description="Whether nobody is imported until it is answered.")


class ReadSheet(BaseModel):
    questions: list[Question]
    ignored_columns: list[str]
    warnings: list[str]

    @staticmethod
    def fields_of(sheet: Sheet, warnings: Sequence[str] = ()) -> dict[str, object]:
        return {
            "questions": [question._asdict() for question in sheet.questions],
            "ignored_columns": sheet.ignored,
            "warnings": [without_options(warning) for warning in (*sheet.warnings, *warnings)],
        }


class ImportedSheet(ReadSheet):
    people: list[Imported]


class Difference(BaseModel):
    what: str
    before: str
    after: str


class SyncChange(BaseModel):
    name: str
    row: int | None = Field(description="Null for someone who is no longer on the list.")
    member_id: str | None
    change: Kind
    gives_access: bool
    differences: list[Difference]

    @classmethod
    def of(cls, change: Change) -> "SyncChange":
        differences = [difference._asdict() for difference in change.differences]
        return cls.model_validate(change._asdict() | {"differences": differences})


class RowProblem(BaseModel):
    name: str
    row: int | None
    reason: str
    message: str


class Synced(ReadSheet):
    saved: bool
    summary: str
    changes: list[SyncChange] = Field(description="Those that give access come first.")
    unchanged: int
    problems: list[RowProblem] = Field(description="While there is any, nothing can be saved.")
    shut_out: int = Field(description="How many members can enter before it, and not after.")
    caution: str | None = Field(description="Set if `shut_out` must be confirmed.")
    digest: str = Field(description="Send it as `expected` to save just these changes.")


class Import(Body):
    preview: bool = Field(False, description="Say what would happen, and save nothing.")
    group: Text = Field("", description="The group of those who are given none.")

    def access(self) -> Access:
        return Access(groups=[self.group]) if self.group else Access()


class Adding(Import):
    add: bool = Field(False, description="Add to someone of the same name, rather than skip them.")


class PhotoImport(Adding):
    name: Text
    consent: Consent
    photos: list[UploadFile]


class SheetUpload(Import):
    file: UploadFile
    answers: Json[dict[Text, Text]] | None = Field(
        None, description='A JSON object of answers to `questions`, such as {"Dues": "active"}.'
    )

    def read(self, api: Facelatch) -> Sheet:
        return api.read_sheet(self.file.file.read(), answers=self.answers)


class SheetImport(SheetUpload, Adding):
    pass


class SheetSync(SheetUpload):
    expected: Text | None = Field(None, description="The `digest` of the preview that was shown.")
    shut_out: int = Field(
        0, ge=0, description="How many may be shut out, though that is over a fifth of the members."
    )


@router.post("/imports/photos")
def import_from_photos(given: Annotated[PhotoImport, File()], api: Api) -> Imported:
    """One subfolder of a folder of people."""
    candidate = Candidate(given.name, uploads(given.photos), given.access(), consent=given.consent)
    (outcome,) = api.import_people([candidate], preview=given.preview, add=given.add)
    return Imported.of(candidate, outcome, api.zone())


@router.post("/imports/spreadsheet")
def import_from_spreadsheet(given: Annotated[SheetImport, File()], api: Api) -> ImportedSheet:
    """A CSV or .xlsx file with a row for each person."""
    sheet, zone = given.read(api), api.zone()
    candidates = [candidate.filled(given.access()) for candidate in sheet.candidates]
    outcomes = api.import_people(candidates, preview=given.preview, add=given.add)
    people = [Imported.of(*pair, zone) for pair in zip(candidates, outcomes, strict=True)]
    if not given.preview:
        api.remember_answers(sheet)
    return ImportedSheet.model_validate(ReadSheet.fields_of(sheet) | {"people": people})


@router.post("/imports/sync")
def sync_with_list(given: Annotated[SheetSync, File()], api: Api) -> Synced:
    """Make the list's people match the list, whole or not at all."""
    sheet = given.read(api)
    plan = api.sync(
        sheet,
        given.access(),
        preview=given.preview,
        shut_out=given.shut_out,
        expected=given.expected,
    )
    shown = {
        "saved": plan.saved,
        "summary": plan.summary,
        "changes": [SyncChange.of(change) for change in plan.changes],
        "unchanged": plan.unchanged,
        "problems": [
            problem._asdict() | {"message": without_options(problem.message)}
            for problem in plan.problems
        ],
        "shut_out": plan.shut_out,
        "caution": plan.caution if plan.needs_confirmation else None,
        "digest": plan.digest,
    }
    return Synced.model_validate(ReadSheet.fields_of(sheet, plan.warnings) | shown)


@router.get("/roster-warnings")
def roster_warnings(api: Api, more: Annotated[int, Query(ge=0, le=100_000)] = 0) -> Sequence[str]:
    """What the number of faces, with `more` to come, means for entry by face alone."""
    return api.roster_warnings(more)


def candidate_details(candidate: Candidate, zone: tzinfo | None) -> list[str]:
    def when(word: str, moment: float | None, words: Callable[[datetime], str]) -> str | None:
        return f"{word} {words(datetime.fromtimestamp(moment, zone))}" if moment else None

    access = candidate.access
    details = [
        candidate.member_id and f"Member {candidate.member_id}",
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
