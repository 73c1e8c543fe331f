"""The pages of people, their hours and their groups."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import HTMLResponse

from facelatch.admin.log_lines import log_line
from facelatch.admin.rendering import render
from facelatch.admin.routes.forms import Id, Text
from facelatch.admin.state import Shared
from facelatch.api import LogFilter
from facelatch.home import Home
from facelatch.settings import SettingsError, load_settings

PEOPLE_A_PAGE = 100

router = APIRouter()


@router.get("/people")
def people_page(
    request: Request, shared: Shared, search: Text = "", start: Annotated[int, Query(ge=0)] = 0
) -> HTMLResponse:
    found = shared.api.people(search)
    shown = found[start : start + PEOPLE_A_PAGE]
    return render(
        request,
        "people",
        people=shown,
        total=len(found),
        search=search,
        start=start,
        step=PEOPLE_A_PAGE,
    )


@router.get("/people/new")
def new_person_page(request: Request) -> HTMLResponse:
    return render(request, "new_person")


@router.get("/people/hours")
def hours_page(request: Request, shared: Shared) -> HTMLResponse:
    return render(request, "hours", schedules=shared.api.schedules(), groups=shared.api.groups())


@router.get("/people/{person_id:int}")
def person_page(request: Request, shared: Shared, person_id: Id) -> HTMLResponse:
    person, zone = shared.api.person(person_id), shared.zone()
    entries = shared.api.log(LogFilter(person_id=person.id), limit=5)
    return render(
        request,
        "person",
        person=person,
        has_reader=_has_reader(shared.home),
        zone=zone,
        schedules=shared.api.schedules(),
        groups=shared.api.groups(),
        lines=[log_line(entry._replace(person=None), zone) for entry in entries],
    )


@router.get("/people/{person_id:int}/face")
def face_page(
    request: Request, shared: Shared, person_id: Id, trying: bool = False
) -> HTMLResponse:
    return render(request, "face", person=shared.api.person(person_id), trying=trying)


def _has_reader(home: Home) -> bool:
    with suppress(SettingsError):
        return load_settings(home).io.wiegand_d0 is not None
    return True
