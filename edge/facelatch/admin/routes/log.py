"""The log: searching it, counting it, exporting it and checking it."""

from datetime import date, tzinfo
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.responses import StreamingResponse

from facelatch.admin.routes.forms import LARGEST_ID, Body, Text, download
from facelatch.admin.state import Shared
from facelatch.api import LogFilter
from facelatch.store.log_filter import KINDS, Kind
from facelatch.store.moments import parse_moment

__all__ = ["KINDS", "Happening", "LogPage", "router"]

router = APIRouter(tags=["log"], prefix="/log")


class LogQuery(Body):
    search: Text = ""
    kind: Kind | Literal[""] = ""
    door: Text = Field("", description="At a site's office, the name of one door.")
    person: int | None = Field(None, ge=1, le=LARGEST_ID)
    since: Text = Field("", description="A date or a time in ISO 8601, by the door's clock.")
    until: Text = Field("", description="The same. A date includes the whole of that day.")

    def wanted(self, zone: tzinfo | None) -> LogFilter:
        return LogFilter(
            text=self.search,
            person_id=self.person,
            kind=self.kind or None,
            door=self.door or None,
            since=parse_moment(self.since, zone, past=True) if self.since else None,
            until=parse_moment(self.until, zone, end=True, past=True) if self.until else None,
        )


class LogPage(LogQuery):
    before: int | None = Field(None, ge=1, description="The last id of the page before.")
    limit: int = Field(50, ge=1, le=1000)


class Happening(BaseModel):
    time: float
    event: str
    person: str | None
    person_id: int | None
    reason: str
    explanation: str
    actor: str | None
    detail: str | None


class LogEntry(Happening):
    id: int
    door: str | None = Field(description="At a site, the door's name.")


class Day(BaseModel):
    day: date
    unlocked: int
    denied: int


class Checked(BaseModel):
    intact: bool
    message: str


@router.get("")
def search_log(shared: Shared, query: Annotated[LogPage, Query()]) -> list[LogEntry]:
    """Newest first."""
    entries = shared.api.log(query.wanted(shared.zone()), query.limit, query.before)
    return [LogEntry(**entry._asdict(), explanation=entry.text) for entry in entries]


@router.get("/days")
def count_by_day(shared: Shared, days: Annotated[int, Query(ge=1, le=366)] = 14) -> list[Day]:
    return [Day(**day._asdict()) for day in shared.api.log_counts(days, shared.zone())]


@router.get("/csv", response_class=StreamingResponse)
def export_log(shared: Shared, query: Annotated[LogQuery, Query()]) -> StreamingResponse:
    return download(shared.api.log_csv(query.wanted(shared.zone())), "log", "csv", "text/csv")


@router.get("/check")
def check_log(shared: Shared) -> Checked:
    """Whether any entry has been changed or taken out. It reads them all."""
    found = shared.api.verify_log()
    whole = f"No entry has been changed or taken out ({found.entries:,} checked)"
    return Checked(intact=not found.fault, message=found.fault or whole)
