"""Downloading a backup, and restoring from one."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, File, UploadFile
from pydantic import BaseModel, Field
from starlette.responses import StreamingResponse

from facelatch.admin.routes.forms import Body, Text, download
from facelatch.admin.state import Api
from facelatch.admin.wording import day_and_time

router = APIRouter(tags=["backup"])


class Passphrase(Body):
    passphrase: Text


class BackupFile(Passphrase):
    file: UploadFile


class Restoring(BackupFile):
    bring_back: list[str] = Field([], description="Keys from the plan's `removed`.")


class Plan(BaseModel):
    made: float
    made_in_words: str
    new: list[str] = Field(description="Those whom a restore adds.")
    present: list[str] = Field(description="Those who are here, and stay as they are.")
    removed: dict[str, str] = Field(description="Those erased since, by `bring_back` key.")
    clashes: list[str] = Field(description="What cannot be restored as it was.")


class Restored(BaseModel):
    people: list[str]
    notes: list[str]


@router.post("/backup", response_class=StreamingResponse)
def download_backup(secret: Passphrase, api: Api) -> StreamingResponse:
    return download(api.backup(secret.passphrase), "door", "backup", "application/octet-stream")


@router.post("/restore-plan")
def plan_restore(given: Annotated[BackupFile, File()], api: Api) -> Plan:
    """What a restore would do."""
    plan = api.plan_restore(given.file.file, given.passphrase)
    return Plan(
        made=plan.made,
        made_in_words=day_and_time(datetime.fromtimestamp(plan.made, api.display_zone())),
        clashes=plan.clashes,
        new=[person.name for person in plan.new],
        present=[person.name for person in plan.present],
        removed={person.uid: person.name for person in plan.removed},
    )


@router.post("/restore")
def restore(given: Annotated[Restoring, File()], api: Api) -> Restored:
    """Add what the backup has and this door lacks. Nobody erased returns unless named."""
    done = api.restore(given.file.file, given.passphrase, given.bring_back)
    return Restored(people=list(done.people), notes=list(done.notes))


@router.delete("/restore-needed", status_code=204)
def accept_loss(api: Api) -> None:
    """End the alarm about a lost or rolled-back database, without restoring."""
    api.accept_loss()
