"""The pages. They only show things; their forms send each change to the JSON API."""

import time
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import HTMLResponse

from facelatch.admin import wording
from facelatch.admin.feed import status_of
from facelatch.admin.rendering import render
from facelatch.admin.routes.door import TEST_SECONDS
from facelatch.admin.routes.forms import Id, Text
from facelatch.admin.routes.log import KINDS, LogPage
from facelatch.admin.site import Here, PersonRef
from facelatch.api import LogFilter
from facelatch.door.remote import in_lockdown
from facelatch.home import Home
from facelatch.settings import Settings, SettingsError, load_settings
from facelatch.store import StoreError

PEOPLE_A_PAGE = 100
RECENT = LogFilter(events=[*KINDS["entries"], *KINDS["refusals"], *KINDS["alarms"], "doorbell"])
TEST = ("held_shut", "would_unlock", "denied")

router = APIRouter()


@router.get("/login")
def login_page(request: Request) -> HTMLResponse:
    return render(request, "login")


@router.get("/")
def door_page(request: Request, site: Here) -> HTMLResponse:
    status, zone = status_of(site.home), site.zone()
    lockdown = status.lockdown if status else in_lockdown(site.home)
    entries = []
    with suppress(StoreError):  # The door raises its own alarm, and can still be unlocked.
        entries = site.api.log(RECENT, limit=6)
    return render(
        request,
        "door",
        status=status,
        lockdown=lockdown,
        state=wording.door_state(status, lockdown),
        warnings=wording.door_warnings(status),
        health=wording.door_health(status),
        lines=[wording.log_line(entry, zone) for entry in entries],
    )


@router.get("/camera")
def camera_page(request: Request, site: Here) -> HTMLResponse:
    status, zone = status_of(site.home), site.zone()
    testing = bool(status and status.held_shut)
    # From the log, so that they are still there after the phone has been used to show a photo.
    entries = site.api.log(LogFilter(events=TEST, since=time.time() - 2 * TEST_SECONDS), limit=100)
    began = next((entry for entry in entries if entry.event == "held_shut"), None)
    results, ends = [], None
    if began:
        ends = datetime.fromtimestamp(began.time + TEST_SECONDS, zone)
        results = [e for e in entries if e.id > began.id and e.time < ends.timestamp()]
    lines = [wording.log_line(entry, zone) for entry in results[:6]]
    return render(request, "camera", testing=testing, ends=ends, lines=lines)


@router.get("/people")
def people_page(
    request: Request, site: Here, search: Text = "", start: Annotated[int, Query(ge=0)] = 0
) -> HTMLResponse:
    found = site.api.people(search)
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


@router.get("/people/import")
def import_page(request: Request) -> HTMLResponse:
    return render(request, "import")


@router.get("/people/hours")
def hours_page(request: Request, site: Here) -> HTMLResponse:
    return render(request, "hours", schedules=site.api.schedules(), groups=site.api.groups())


@router.get("/people/{person_id}")
def person_page(request: Request, site: Here, person_id: Id) -> HTMLResponse:
    person, zone = site.api.person(person_id), site.zone()
    entries = site.api.log(LogFilter(person_id=person.id), limit=5)
    return render(
        request,
        "person",
        person=person,
        has_reader=_has_reader(site.home),
        zone=zone,
        schedules=site.api.schedules(),
        groups=site.api.groups(),
        lines=[wording.log_line(entry._replace(person=None), zone) for entry in entries],
    )


@router.get("/people/{person_id}/face")
def face_page(request: Request, site: Here, person_id: Id) -> HTMLResponse:
    return render(request, "face", person=site.api.person(person_id))


@router.get("/log")
def log_page(request: Request, site: Here, query: Annotated[LogPage, Query()]) -> HTMLResponse:
    zone = site.zone()
    entries = site.api.log(query.wanted(zone), query.limit + 1, query.before)
    shown = entries[: query.limit]
    return render(
        request,
        "log",
        query=query,
        filters=query.model_dump(exclude_defaults=True, exclude={"before", "limit"}),
        person=query.person and site.api.store.people.find(query.person),
        days=site.api.store.log.daily_counts(14, zone),
        lines=[wording.log_line(entry, zone) for entry in shown],
        older=shown[-1].id if len(entries) > len(shown) else None,
    )


@router.get("/settings")
def settings_page(request: Request, site: Here, who: PersonRef) -> HTMLResponse:
    try:
        settings, fault = load_settings(site.home), None
    except SettingsError as error:  # Tokens must be revocable all the same.
        settings, fault = Settings(), str(error)
    return render(
        request,
        "settings",
        who=who,
        fault=fault,
        door=settings.door,
        mqtt=settings.mqtt,
        zone=settings.door.zone,
        admins=site.accounts.admins(),
        self_signed=site.home.tls_certificate.exists(),
        tokens=site.accounts.tokens(),
        version=version("facelatch"),
    )


def _has_reader(home: Home) -> bool:
    with suppress(SettingsError):
        return load_settings(home).io.wiegand_d0 is not None
    return True
