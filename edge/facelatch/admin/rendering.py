"""Fills the templates. Every value is escaped, so names stay text."""

from contextlib import suppress
from datetime import datetime

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from facelatch.admin import wording
from facelatch.admin.accounts import Caller, Role
from facelatch.admin.guard import csrf_token
from facelatch.admin.routes.forms import version_of
from facelatch.admin.state import SharedState
from facelatch.door.feed import status_of
from facelatch.site.office import Site
from facelatch.store import StoreError
from facelatch.store.dated_hours import format_exceptions
from facelatch.store.hours import format_hours
from facelatch.store.moments import format_limit
from facelatch.store.person import WAYS
from facelatch.system.plurals import counted

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("facelatch.admin"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(all_ways=WAYS)
_templates.filters.update(
    brief=wording.brief,
    counted=counted,
    credentials=wording.credentials,
    day=wording.day,
    day_and_time=wording.day_and_time,
    ending=wording.ending,
    hours=format_hours,
    moment=datetime.fromtimestamp,
    soon=wording.soon,
    span=wording.span,
    tone=wording.standing_tone,
    allowances=wording.allowances,
    exceptions=format_exceptions,
    grant=wording.grant,
    group_grant=wording.group_grant,
    limits=wording.limits,
    number=wording.number,
    typed=lambda moment, zone, end=False: moment and format_limit(moment, zone, end=end),
    version=version_of,
    ways=wording.ways,
)


def render(request: Request, page: str, http_status: int = 200, **values: object) -> HTMLResponse:
    html = _templates.get_template(f"{page}.html").render(_frame(request) | values)
    return HTMLResponse(html, http_status)


def _frame(request: Request) -> dict[str, object]:
    """What every page shows around its own content."""
    frame: dict[str, object] = {"csrf": csrf_token(request), "tabs": [], "held_until": None}
    caller: Caller | None = getattr(request.state, "caller", None)
    if caller is None:
        return frame
    shared: SharedState = request.app.state.shared
    status = status_of(shared.home)
    if status and status.held_unlocked_until:
        frame["held_until"] = datetime.fromtimestamp(status.held_unlocked_until, shared.zone())
    keeper = caller.admin.role is Role.KEEPER
    in_site = False
    with suppress(StoreError):  # The page that reports a damaged store has this frame too.
        in_site = Site(shared.api).role is not None
    tabs = ["door", "passes"] if keeper else ["door", "camera", "people", "log"]
    if in_site and not keeper:
        tabs.append("site")
    return frame | {"me": caller.admin, "keeper": keeper, "tabs": [*tabs, "settings"]}


def compile_templates() -> None:
    """Ahead of time, so that no page is slow the first time it is opened."""
    for name in _templates.list_templates():
        _templates.get_template(name)
