"""Schedules, and the groups that give their members doors and hours."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelatch.admin.routes.forms import LARGEST_ID, Body, Id, Text, Version
from facelatch.admin.state import Api
from facelatch.api import Facelatch, NotFound
from facelatch.errors import FacelatchError
from facelatch.store import groups
from facelatch.store.dated_hours import format_exceptions

router = APIRouter(tags=["hours"])


class NewSchedule(Body):
    """In a change, what is left out stays as it is."""

    name: Text
    hours: str = Field("", examples=["Mon-Fri 08:00-18:00; Sat 22:00-02:00"])
    exceptions: str | None = Field(None, examples=["2027-12-24 09:00-12:00; 2027-12-25 closed"])
    holidays: Text | None = Field(None, description="A country or region, such as FR or DE-BY.")


class Schedule(BaseModel):
    id: int
    name: str
    hours: str
    exceptions: str
    holidays: str | None
    version: int


class NewGroup(Body):
    """In a change, what is left out stays as it is."""

    name: Text
    schedule: Text | None = None
    any_time: bool = Field(False, description="Without this or a schedule, it is only a label.")
    doors: list[Text] | None = Field(None, description="Null is every door.")


class Group(BaseModel):
    id: int
    name: str
    schedule: str | None
    any_time: bool
    doors: list[str] | None
    members: int
    version: int


class Memberships(Body):
    group: Text
    people: list[Annotated[int, Field(ge=0, le=LARGEST_ID)]] = Field(description="Their ids.")
    member: bool = Field(True, description="False takes them out of the group.")


@router.get("/schedules")
def list_schedules(api: Api) -> list[Schedule]:
    return [
        Schedule.model_validate(
            each._asdict() | {"hours": each.text, "exceptions": format_exceptions(each.exceptions)}
        )
        for each in api.schedules()
    ]


@router.post("/schedules", status_code=204)
def add_schedule(schedule: NewSchedule, api: Api) -> None:
    api.set_schedule(**schedule.model_dump(exclude_unset=True), new=True)


@router.put("/schedules", status_code=204)
def set_schedule(schedule: NewSchedule, api: Api, version: Version) -> None:
    """Make a schedule, or change the one of that name."""
    api.set_schedule(**schedule.model_dump(exclude_unset=True), version=version)


@router.delete("/schedules/{schedule_id}", status_code=204)
def remove_schedule(schedule_id: Id, api: Api) -> None:
    api.remove_schedule(_name(api.schedules(), schedule_id, "schedule"))


@router.get("/groups")
def list_groups(api: Api) -> list[Group]:
    return [Group(**group._asdict()) for group in api.groups()]


@router.post("/groups", status_code=204)
def add_group(group: NewGroup, api: Api) -> None:
    _save_group(group, api, new=True)


@router.put("/groups", status_code=204)
def set_group(group: NewGroup, api: Api, version: Version) -> None:
    """Make a group, or change the one of that name."""
    _save_group(group, api, version=version)


@router.put("/groups/members", status_code=204)
def set_memberships(change: Memberships, api: Api) -> None:
    """Add many people to a group, or take them out: all of them, or none."""
    if not change.people:
        raise FacelatchError("Choose at least one person")
    (api.join_group if change.member else api.leave_group)(change.group, change.people)


@router.delete("/groups/{group_id}", status_code=204)
def remove_group(group_id: Id, api: Api) -> None:
    api.remove_group(_name(api.groups(), group_id, "group"))


def _save_group(
    group: NewGroup, api: Facelatch, new: bool = False, version: int | None = None
) -> None:
    with api.transaction():
        saved = api.set_group(**group.model_dump(exclude_unset=True), new=new, version=version)
        # It would be a label, whose members keep every door though the admin chose a few.
        if group.doors is not None and not (saved.schedule or saved.any_time):
            raise FacelatchError("Doors need hours too; choose a schedule or any time")


def _name(known: Iterable[groups.Schedule | groups.Group], key: int, kind: str) -> str:
    for each in known:
        if each.id == key:
            return each.name
    raise NotFound(f"There is no such {kind}")
