"""What requests and answers of all kinds share."""

import hashlib
import time
from collections.abc import Iterator
from datetime import tzinfo
from typing import Annotated

from fastapi import Depends, Header, HTTPException, Path, Request
from pydantic import BaseModel, ConfigDict, Field, StrictFloat
from starlette.responses import Response, StreamingResponse

from facelatch.admin.permissions import PICTURE
from facelatch.store.database import Stale
from facelatch.store.moments import parse_moment

LARGEST_ID = 2**53
_EMPTY = (b"", b"{}", b"null")

Text = Annotated[str, Field(max_length=500)]
Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
IfMatch = Annotated[
    str | None,
    Header(description="The version that the change was made to. If it is out of date: 412."),
]
Moment = Annotated[
    StrictFloat | Text | None,
    Field(description="Seconds since 1970, or a day or time in ISO 8601 by the door's clock."),
]


class Body(BaseModel):
    """A misspelt field is refused, rather than taken for one that was left out."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class JpegResponse(Response):
    media_type = "image/jpeg"


async def refuse_unknown_input(request: Request) -> None:
    """Does what `Body` does for query strings, and for routes that take no body at all."""
    if request.scope["path"] == PICTURE:  # Dashboards add parameters to get past caches.
        return
    route = request.scope["route"].name
    (operation,) = (
        operation
        for methods in request.app.openapi()["paths"].values()
        for operation in methods.values()
        if operation["operationId"] == route
    )
    known = {each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"}
    if unknown := sorted(request.query_params.keys() - known):
        raise HTTPException(422, f"{unknown[0][:40]}: This route has no such parameter")
    if "requestBody" not in operation and b"".join((await request.body()).split()) not in _EMPTY:
        raise HTTPException(422, "This route takes no fields; send no body")


def version_of(value: object) -> str:
    """A version for something that has no counter: it changes whenever the value does."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def check_version(if_match: str | None, current: str) -> None:
    """Refuse a change that was made to an older version. Without `If-Match` any will do."""
    if if_match is not None and if_match.strip('"') != current:
        raise Stale("This setting")


async def _counted_version(if_match: IfMatch = None) -> int | None:
    try:
        return None if if_match is None else int(if_match.strip('"'))
    except ValueError:
        raise HTTPException(422, "If-Match: Give the number from the `version` field") from None


#: For people, schedules and groups, whose versions the store counts and compares.
Version = Annotated[int | None, Depends(_counted_version)]


def parse_limit(limit: float | str | None, zone: tzinfo | None, end: bool) -> float | None:
    """The moment that a `Moment` names. As an end, a day alone lasts until its midnight."""
    return parse_moment(limit, zone, end=end) if isinstance(limit, str) else limit


def download(pieces: Iterator[bytes], what: str, suffix: str, kind: str) -> StreamingResponse:
    name = f"facelatch-{what}-{time.strftime('%Y-%m-%d')}.{suffix}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces, media_type=kind, headers=headers)
