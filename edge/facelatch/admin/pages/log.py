"""The Log page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import HTMLResponse

from facelatch.admin.log_lines import log_line
from facelatch.admin.rendering import render
from facelatch.admin.routes.log import LogPage
from facelatch.admin.state import Shared
from facelatch.api import Facelatch, NotFound

router = APIRouter()


@router.get("/log")
def log_page(request: Request, shared: Shared, query: Annotated[LogPage, Query()]) -> HTMLResponse:
    zone = shared.zone()
    entries = shared.api.log(query.wanted(zone), query.limit + 1, query.before)
    shown = entries[: query.limit]
    return render(
        request,
        "log",
        query=query,
        filters=query.model_dump(exclude_defaults=True, exclude={"before", "limit"}),
        person=query.person and _name_of(shared.api, query.person),
        doors=[(name, name) for name in shared.api.log_doors()],
        days=shared.api.log_counts(14, zone),
        lines=[(entry.id, *log_line(entry, zone)) for entry in shown],
        older=shown[-1].id if len(entries) > len(shown) else None,
    )


def _name_of(api: Facelatch, person: int) -> str:
    try:
        return api.person(person).name
    except NotFound:
        return f"Removed person {person}"
