"""The Door and Camera pages."""

import time
from contextlib import suppress
from datetime import datetime

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from facelatch.admin import wording
from facelatch.admin.log_lines import log_line
from facelatch.admin.rendering import render
from facelatch.admin.routes.door import TEST_SECONDS
from facelatch.admin.routes.log import KINDS
from facelatch.admin.state import Api, Shared
from facelatch.api import LogFilter
from facelatch.door.feed import status_of
from facelatch.door.remote import in_lockdown
from facelatch.store import StoreError

RECENT = LogFilter(events=[*KINDS["entries"], *KINDS["refusals"], *KINDS["alarms"], "doorbell"])
TEST = ("held_shut", "would_unlock", "denied")

router = APIRouter()


@router.get("/")
def door_page(request: Request, shared: Shared) -> HTMLResponse:
    status, zone = status_of(shared.home), shared.zone()
    lockdown = status.lockdown if status else in_lockdown(shared.home)
    entries = []
    with suppress(StoreError):  # The door raises its own alarm, and can still be unlocked.
        entries = shared.api.log(RECENT, limit=6)
    return render(
        request,
        "door",
        status=status,
        lockdown=lockdown,
        state=wording.door_state(status, lockdown),
        warnings=wording.door_warnings(status),
        health=wording.door_health(status),
        lines=[log_line(entry, zone) for entry in entries],
    )


@router.get("/camera")
def camera_page(request: Request, shared: Shared) -> HTMLResponse:
    status, zone = status_of(shared.home), shared.zone()
    testing = bool(status and status.held_shut)
    # From the log, so that they are still there after the phone has been used to show a photo.
    entries = shared.api.log(
        LogFilter(events=TEST, since=time.time() - 2 * TEST_SECONDS), limit=100
    )
    began = next((entry for entry in entries if entry.event == "held_shut"), None)
    results, ends = [], None
    if began:
        ends = datetime.fromtimestamp(began.time + TEST_SECONDS, zone)
        results = [e for e in entries if e.id > began.id and e.time < ends.timestamp()]
    lines = [log_line(entry, zone) for entry in results[:6]]
    return render(request, "camera", testing=testing, ends=ends, lines=lines)


@router.get("/try")
def try_page(request: Request, api: Api) -> HTMLResponse:
    return render(request, "try", enrolled=any(person.looks for person in api.people()))
