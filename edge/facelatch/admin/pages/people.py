"""The pages of people, their hours and their groups."""

import math
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import Field
from starlette.responses import HTMLResponse

from facelatch.admin.keepers import last_pass_day
from facelatch.admin.log_lines import log_line
from facelatch.admin.rendering import render
from facelatch.admin.routes.forms import Id
from facelatch.admin.routes.people import PeopleQuery, has_reader, unknown_cards
from facelatch.admin.state import Api, Shared
from facelatch.api import Facelatch, LogFilter, Person
from facelatch.core.rights import Way
from facelatch.door.feed import status_of
from facelatch.ipc.status import Status
from facelatch.people.standing import Standing
from facelatch.settings import Settings
from facelatch.site.office import Site
from facelatch.store import StoreError

PEOPLE_A_PAGE = 100

router = APIRouter()


class PeoplePage(PeopleQuery):
    start: int = Field(0, ge=0)
    selecting: bool = False


@router.get("/people")
def people_page(request: Request, api: Api, query: Annotated[PeoplePage, Query()]) -> HTMLResponse:
    found = query.find(api)
    return render(
        request,
        "people",
        people=_with_standings(found[query.start : query.start + PEOPLE_A_PAGE], api),
        total=len(found),
        query=query,
        filters=query.model_dump(exclude_defaults=True, exclude={"start", "selecting"}),
        step=PEOPLE_A_PAGE,
        **_common(api),
    )


@router.get("/people/new")
def new_person_page(request: Request, api: Api) -> HTMLResponse:
    return render(request, "new_person", **_common(api))


@router.get("/passes")
def passes_page(request: Request, shared: Shared, api: Api) -> HTMLResponse:
    guests = [person for person in api.people() if person.guest]
    guests.sort(key=lambda guest: guest.valid_until or math.inf, reverse=True)
    shown = _with_standings(guests[:PEOPLE_A_PAGE], api)
    return render(
        request,
        "passes",
        guests=shown,
        takes_pin="pin" in _door_ways(status_of(shared.home), shared.settings()),
        last_day=last_pass_day(shared.zone()),
        **_common(api),
    )


@router.get("/people/hours")
def hours_page(request: Request, api: Api) -> HTMLResponse:
    doors = {door for group in api.groups() for door in group.doors or ()}
    doors.update(Site(api).door_names())
    return render(request, "hours", doors=sorted(doors), **_common(api))


@router.get("/people/{person_id:int}")
def person_page(request: Request, shared: Shared, api: Api, person_id: Id) -> HTMLResponse:
    person, zone, settings = api.person(person_id), shared.zone(), shared.settings()
    status = status_of(shared.home)
    entries = api.log(LogFilter(person_id=person.id), limit=5)
    learnt = []
    with suppress(StoreError):  # Someone whose face cannot be read must still be erasable.
        learnt = api.learnt_looks(person.id)
    return render(
        request,
        "person",
        person=person,
        standing=api.standing(person),
        learnt=learnt,
        unknown_cards=unknown_cards(status, api),
        has_reader=has_reader(settings, status),
        door_ways=_door_ways(status, settings),
        lines=[log_line(entry._replace(person=None), zone) for entry in entries],
        **_common(api),
    )


@router.get("/people/{person_id:int}/face")
def face_page(request: Request, api: Api, person_id: Id, trying: bool = False) -> HTMLResponse:
    person = api.person(person_id)
    return render(request, "face", person=person, standing=api.standing(person), trying=trying)


def _door_ways(status: Status | None, settings: Settings) -> tuple[Way, ...]:
    return status.entry if status else settings.ways()


def _with_standings(people: list[Person], api: Facelatch) -> list[tuple[Person, Standing]]:
    return list(zip(people, api.standings(people), strict=True))


def _common(api: Facelatch) -> dict[str, Any]:
    """What most of these pages show. `office` is None unless this door follows one."""
    office = api.office()
    return {
        "office": office if office.follows else None,
        "groups": api.groups(),
        "schedules": api.schedules(),
        "zone": api.display_zone(),
    }
