"""Turns every error into one plain sentence, as JSON for the API and as a page for browsers."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from facelatch.admin.rendering import render
from facelatch.admin.routes.enrolment import Photo
from facelatch.admin.wording import without_options
from facelatch.api import EnrolmentRefusal, NotFound, PhotoReport
from facelatch.door.client import DoorUnavailable
from facelatch.errors import FacelatchError, Refusal
from facelatch.store import StoreError
from facelatch.store.database import Stale
from facelatch.store.office import FollowsOffice
from facelatch.vision.client import VisionUnavailable

_STATUSES = {
    NotFound: 404,
    Stale: 412,
    FollowsOffice: 409,
    Refusal: 409,
    RequestValidationError: 422,
    DoorUnavailable: 503,
    VisionUnavailable: 503,
    StoreError: 503,
    OSError: 503,
    FacelatchError: 400,
}


class Problem(BaseModel):
    message: str
    reason: str | None = Field(default=None, description="For a refusal, its fixed code.")
    photos: list[Photo] = Field(
        default=[], description="For an enrolment, what became of each photo."
    )


def explain_errors(app: FastAPI) -> None:
    for kind in (HTTPException, *_STATUSES, Exception):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    problem, headers = Problem(message=without_options(str(error))), None
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    if isinstance(error, HTTPException):
        status, problem.message, headers = error.status_code, error.detail, error.headers
    if status == 500:
        problem.message = "facelatch met a fault of its own; the details are in the system's log"
    if isinstance(error, RequestValidationError):
        problem.message = _faults(error)
    if isinstance(error, Refusal):
        problem.reason = error.reason
    if isinstance(error, EnrolmentRefusal):
        problem.photos = [Photo.of(_unsaved(report)) for report in error.photos]
    if not request.url.path.startswith("/api/"):
        return render(request, "problem", status, message=problem.message, code=status)
    return Response(json.dumps(problem.model_dump()), status, headers, "application/json")


def _unsaved(report: PhotoReport) -> PhotoReport:
    return report if report.reason else report._replace(kept=False, message="Good, but not saved")


def _faults(error: RequestValidationError) -> str:
    """Names the fields but repeats no value, which might be a password."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'][1:2] or fault['loc']))[:40]}: {fault['msg']}"
        for fault in error.errors()[:3]
    )
