"""The Settings page, and the one for signing in."""

from importlib.metadata import version

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from facelatch.admin.rendering import render
from facelatch.admin.state import CurrentCaller, Shared
from facelatch.settings import Settings, SettingsError, load_settings

router = APIRouter()


@router.get("/login")
def login_page(request: Request) -> HTMLResponse:
    return render(request, "login")


@router.get("/settings")
def settings_page(request: Request, shared: Shared, caller: CurrentCaller) -> HTMLResponse:
    try:
        settings, fault = load_settings(shared.home), None
    except SettingsError as error:  # Tokens must be revocable all the same.
        settings, fault = Settings(), str(error)
    return render(
        request,
        "settings",
        me=caller.admin,
        fault=fault,
        door=settings.door,
        mqtt=settings.mqtt,
        zone=settings.door.zone,
        admins=shared.accounts.admins(),
        self_signed=shared.home.tls_certificate.exists(),
        tokens=shared.accounts.tokens(),
        version=version("facelatch"),
    )
