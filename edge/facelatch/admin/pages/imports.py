"""The Import page."""

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from facelatch.admin.rendering import render
from facelatch.admin.state import Api

router = APIRouter()


@router.get("/people/import")
def import_page(request: Request, api: Api) -> HTMLResponse:
    office = api.office()
    return render(request, "import", groups=api.groups(), office=office if office.follows else None)
