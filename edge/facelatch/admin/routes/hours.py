"""Weekly schedules, and the groups that share them."""

from collections.abc import Iterable

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelatch.admin.routes.forms import Body, Id, Text
from facelatch.admin.state import Api
from facelatch.api import NotFound
from facelatch.errors import Refusal
from facelatch.reasons import Reason
from facelatch.store import groups

router = APIRouter(tags=["hours"])


class NewSchedule(Body):
    name: Text
    hours: str = Field(examples=["Mon-Fri 08:00-18:00; Sat 22:00-02:00"])


class Schedule(BaseModel):
    id: int
    name: str
    hours: str


class NewGroup(Body):
    name: Text
    schedule: Text | None


class Group(BaseModel):
    id: int
    name: str
    schedule: str | None
    members: int


@router.get("/schedules")
def list_schedules(api: Api) -> list[Schedule]:
    return [Schedule(id=each.id, name=each.name, hours=each.text) for each in api.schedules()]


@router.post("/schedules", status_code=204)
def add_schedule(schedule: NewSchedule, api: Api) -> None:
    _must_be_new(api.store.schedules, schedule.name)
    set_schedule(schedule, api)


@router.put("/schedules", status_code=204)
def set_schedule(schedule: NewSchedule, api: Api) -> None:
    """Make a schedule, or change the one of that name."""
    api.set_schedule(schedule.name, schedule.hours)


@router.delete("/schedules/{schedule_id}", status_code=204)
def remove_schedule(schedule_id: Id, api: Api) -> None:
    api.remove_schedule(_name(api.schedules(), schedule_id, "schedule"))


@router.get("/groups")
def list_groups(api: Api) -> list[Group]:
    return [Group(**group._asdict()) for group in api.groups()]


@router.post("/groups", status_code=204)
def add_group(group: NewGroup, api: Api) -> None:
    _must_be_new(api.store.groups, group.name)
    set_group(group, api)


@router.put("/groups", status_code=204)
def set_group(group: NewGroup, api: Api) -> None:
    """Make a group, or change the schedule of the one of that name."""
    api.set_group(group.name, group.schedule)


@router.delete("/groups/{group_id}", status_code=204)
def remove_group(group_id: Id, api: Api) -> None:
    api.remove_group(_name(api.groups(), group_id, "group"))


def _must_be_new(known: groups.Schedules | groups.Groups, name: str) -> None:
    """Else making one would quietly change the hours of everyone who has the old one."""
    if known.find(name) is not None:
        raise Refusal(Reason.NAME_TAKEN, f"There is already a {known.kind} of that name")


def _name(known: Iterable[groups.Schedule | groups.Group], key: int, kind: str) -> str:
    for each in known:
        if each.id == key:
            return each.name
    raise NotFound(f"There is no such {kind}")
