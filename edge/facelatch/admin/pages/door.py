"""The Door page, and the banner that every page shows while the door is held unlocked."""

from contextlib import suppress

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from facelatch.admin import wording
from facelatch.admin.accounts import Role
from facelatch.admin.log_lines import log_line
from facelatch.admin.rendering import render
from facelatch.admin.routes.log import KINDS
from facelatch.admin.routes.people import unknown_cards
from facelatch.admin.state import CurrentCaller, Shared
from facelatch.api import Facelatch, LogFilter
from facelatch.door.feed import status_of
from facelatch.door.remote import in_lockdown, stopped_lock_state
from facelatch.errors import FacelatchError
from facelatch.ipc.status import Pause
from facelatch.store import StoreError

RECENT = LogFilter(
    events=[*KINDS["entries"], *KINDS["refusals"], *KINDS["alarms"], "doorbell", "held_unlocked"]
)

router = APIRouter()


@router.get("/")
def door_page(request: Request, shared: Shared, caller: CurrentCaller) -> HTMLResponse:
    home, zone = shared.home, shared.zone()
    status = status_of(home)
    if status:
        lockdown, state = status.lockdown, wording.door_state(status)
    else:
        lockdown = False
        with suppress(StoreError):  # A damaged database must not hide the way to lock.
            lockdown = in_lockdown(home)
        state = wording.stopped_door_state(stopped_lock_state(home), lockdown)
    is_admin = caller.admin.role is Role.ADMIN
    pauses = [_pause_words(p, shared.api, is_admin) for p in status.pauses] if status else []
    entries, unknown = [], []
    if is_admin:
        with suppress(StoreError):  # The door raises its own alarm, and can still be unlocked.
            entries = shared.api.log(RECENT, limit=6)
            unknown = unknown_cards(status, shared.api)
    return render(
        request,
        "door",
        status=status,
        lockdown=lockdown,
        state=state,
        warnings=wording.door_warnings(status),
        pauses=pauses,
        unknown_cards=unknown,
        health=wording.door_health(status),
        can_hold=shared.settings().lock.continuous_duty,
        ring=shared.rings.latest,
        zone=zone,
        lines=[log_line(entry, zone) for entry in entries],
    )


@router.get("/banner")
def banner(request: Request) -> HTMLResponse:
    return render(request, "banner")


def _pause_words(pause: Pause, api: Facelatch, named: bool) -> str:
    whose = "everyone" if pause.person_id is None else "one person"
    if named and pause.person_id is not None:
        with suppress(FacelatchError):
            whose = api.person(pause.person_id).name
    what = wording.capitalised(pause.what)
    return f"{what}: paused for {whose}, for {wording.span(pause.seconds)}."
