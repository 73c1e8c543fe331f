"""The Site page."""

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from facelatch.admin.rendering import render
from facelatch.admin.state import Api, Shared
from facelatch.site import INVITATION_MINUTES
from facelatch.site.office import Site

router = APIRouter()


@router.get("/site")
def site_page(request: Request, api: Api, shared: Shared) -> HTMLResponse:
    site = Site(api)
    return render(
        request,
        "site",
        site_role=site.role,
        doors=site.doors() if site.role else [],
        erasures=site.erasures() if site.role == "office" else [],
        invitation_minutes=INVITATION_MINUTES,
        zone=shared.zone(),
    )
