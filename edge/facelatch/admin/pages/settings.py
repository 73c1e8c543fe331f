"""The Settings page, and the one for signing in."""

from contextlib import suppress
from importlib.metadata import version

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from facelatch.admin import tls
from facelatch.admin.rendering import render
from facelatch.admin.routes.rules import current_rules
from facelatch.admin.state import Shared
from facelatch.home import Home
from facelatch.mqtt.link_state import link_state
from facelatch.settings import Settings, SettingsError, load_settings
from facelatch.store import StoreError

router = APIRouter()


@router.get("/login")
def login_page(request: Request) -> HTMLResponse:
    return render(request, "login")


@router.get("/settings")
def settings_page(request: Request, shared: Shared) -> HTMLResponse:
    try:
        settings, rules, fault = load_settings(shared.home), current_rules(shared.home), None
    except SettingsError as error:  # Tokens must be revocable all the same.
        settings, rules, fault = Settings(), None, str(error)
    schedules, loss = [], None
    with suppress(StoreError):  # This is the page from which a damaged store is restored.
        schedules, loss = shared.api.schedules(), shared.api.store_trouble()
    return render(
        request,
        "settings",
        fault=fault,
        rules=rules,
        loss=loss,
        schedules=schedules,
        can_hold=settings.lock.continuous_duty,
        two_cameras=settings.camera.paired,
        mqtt=settings.mqtt,
        zone=settings.door.zone,
        admins=shared.accounts.admins(),
        certificate=_certificate(shared.home),
        broker=link_state(shared.home),
        tokens=shared.accounts.tokens(),
        version=version("facelatch"),
    )


def _certificate(home: Home) -> dict[str, object] | None:
    """None unless the pages have made a certificate of their own."""
    if not home.tls_certificate.exists():
        return None
    fingerprint = tls.fingerprint(tls.trusted_certificate(home))
    return {"fingerprint": fingerprint, "names": tls.certified_names(home)}
