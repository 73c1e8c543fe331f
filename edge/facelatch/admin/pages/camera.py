"""The Camera page with its on-site test, and the page for trying the door on a laptop."""

import time
from contextlib import suppress
from datetime import datetime, tzinfo

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from facelatch.admin.log_lines import log_line
from facelatch.admin.rendering import render
from facelatch.admin.routes.door import TEST_SECONDS
from facelatch.admin.state import Api, Shared
from facelatch.admin.wording import Line
from facelatch.api import Entry, Facelatch, LogFilter
from facelatch.door.feed import status_of
from facelatch.reasons import Reason
from facelatch.vision.client import VisionUnavailable, health

TEST_EVENTS = ("held_shut", "hold_ended", "would_unlock", "denied")

router = APIRouter()


@router.get("/camera")
def camera_page(request: Request, shared: Shared) -> HTMLResponse:
    status, zone = status_of(shared.home), shared.zone()
    ends = None
    if status and status.held_shut:
        ends = datetime.fromtimestamp(time.time() + status.held_shut_left, zone)
    cameras = None
    with suppress(VisionUnavailable):
        cameras = health(shared.home)
    results = _latest_test(shared.api)
    return render(
        request,
        "camera",
        status=status,
        cameras=cameras,
        ends=ends,
        tested=results is not None,
        lines=[_result_line(entry, zone) for entry in (results or [])[:6]],
    )


@router.get("/try")
def try_page(request: Request, api: Api) -> HTMLResponse:
    return render(request, "try", enrolled=api.face_count() > 0)


def _latest_test(api: Facelatch) -> list[Entry] | None:
    """The visits during a recent test, newest first; None if there has been no test.

    They come from the log, so they are still there after the phone has shown its photo.
    """
    recent = LogFilter(events=TEST_EVENTS, since=time.time() - 2 * TEST_SECONDS)
    results: list[Entry] = []
    for entry in api.log(recent, limit=1000):
        if entry.event == "held_shut":
            return results
        if entry.event == "hold_ended":
            results.clear()
        else:
            results.append(entry)
    return None


def _result_line(entry: Entry, zone: tzinfo | None) -> tuple[datetime, Line]:
    """On a door that asks for two things, a first that passed must not read as a refusal."""
    moment, line = log_line(entry, zone)
    if entry.reason == Reason.SECOND_FACTOR_NEEDED and entry.person:
        words = "The door would now wait for the other half of their way in"
        line = Line(f"Accepted as {entry.person}", words, "tick", "good")
    return moment, line
