"""Signing in and out, admins and tokens."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from facelatch.admin.accounts import SESSION_SECONDS, Admin, Caller, Kind
from facelatch.admin.guard import cookie_name
from facelatch.admin.routes.forms import Body, Id, Text, download
from facelatch.admin.site import Here, PersonRef, Site
from facelatch.errors import FacelatchError

router = APIRouter(tags=["admins"])


class Login(Body):
    name: Text
    password: Text


class NewPassword(Body):
    current: Text
    password: Text
    keep_tokens: bool = False


class NewAdmin(Login):
    current: Text = Field(description="The password of the admin who asks.")


class NewToken(Body):
    label: Text
    kind: Literal["read", "unlock", "backup", "full"] = "read"


class Token(BaseModel):
    id: int
    label: str
    kind: Kind
    admin: Admin
    created: float


class Secret(BaseModel):
    token: Annotated[str, Field(description="Shown this once.")]


@router.post("/session", status_code=204, openapi_extra={"security": []})
async def sign_in(login: Login, site: Here, request: Request, response: Response) -> None:
    """For the web pages. Scripts send a token instead."""
    admin = await site.passwords.check(_address(request), login.name, login.password)
    origin = f"From {_address(request)}"
    if admin is None:
        await run_in_threadpool(_record_failure, site, login.name, origin)
        raise HTTPException(401, "The name or the password is wrong")
    await run_in_threadpool(_start_session, site, admin, request, response)
    await run_in_threadpool(site.record, "signed_in", admin.name, origin)


@router.delete("/session", status_code=204)
def sign_out(site: Here, who: PersonRef, request: Request, response: Response) -> None:
    """End the session, or the token, that asks."""
    site.accounts.revoke(who)
    response.delete_cookie(cookie_name(request), secure=request.url.scheme == "https")


@router.put("/password", status_code=204)
async def change_password(
    change: NewPassword, site: Here, who: PersonRef, request: Request, response: Response
) -> None:
    """Also signs this admin out of every other browser, and revokes their tokens."""
    await _confirm(site, who, request, change.current)
    accounts = site.accounts
    await run_in_threadpool(accounts.set_password, who.admin, change.password, change.keep_tokens)
    await run_in_threadpool(_start_session, site, who.admin, request, response)
    await run_in_threadpool(site.record, "password_changed", who.actor, who.admin.name)


@router.get("/admins")
def list_admins(site: Here) -> list[Admin]:
    return site.accounts.admins()


@router.post("/admins", status_code=201)
async def add_admin(new: NewAdmin, site: Here, who: PersonRef, request: Request) -> Admin:
    await _confirm(site, who, request, new.current)
    admin = await run_in_threadpool(site.accounts.add, new.name, new.password)
    await run_in_threadpool(site.record, "admin_added", who.actor, admin.name)
    return admin


@router.delete("/admins/{admin_id}", status_code=204)
def remove_admin(admin_id: Id, site: Here, who: PersonRef) -> None:
    """Their sessions and tokens end at once."""
    admin = next((admin for admin in site.accounts.admins() if admin.id == admin_id), None)
    if admin is None:
        raise HTTPException(404, "There is no such admin")
    if admin == who.admin:
        raise FacelatchError("You cannot remove yourself; ask another admin")
    site.accounts.remove(admin)
    site.record("admin_removed", who.actor, admin.name)


@router.get("/certificate", response_class=StreamingResponse)
def download_certificate(site: Here) -> StreamingResponse:
    """The self-signed certificate, for a script to trust."""
    if not site.home.tls_certificate.exists():
        raise HTTPException(404, "These pages have no self-signed certificate")
    pem = site.home.tls_certificate.read_bytes()
    return download(iter([pem]), "certificate", "pem", "application/x-pem-file")


@router.get("/tokens")
def list_tokens(site: Here) -> list[Token]:
    return [Token.model_validate(token, from_attributes=True) for token in site.accounts.tokens()]


@router.post("/tokens", status_code=201)
def create_token(token: NewToken, site: Here, who: PersonRef) -> Secret:
    secret = site.accounts.issue(who.admin, Kind(token.kind), token.label)
    site.record("token_created", who.actor, f"{token.label} ({token.kind})")
    return Secret(token=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: Id, site: Here, who: PersonRef) -> None:
    token = next((token for token in site.accounts.tokens() if token.id == token_id), None)
    if token is None:
        raise HTTPException(404, "There is no such token")
    site.accounts.revoke(token)
    site.record("token_revoked", who.actor, token.label)


async def _confirm(site: Site, who: Caller, request: Request, password: str) -> None:
    """So that whoever finds a signed-in phone cannot make their stay permanent."""
    if not await site.passwords.check(_address(request), who.admin.name, password):
        raise HTTPException(403, "Your own password is wrong")


def _start_session(site: Site, admin: Admin, request: Request, response: Response) -> None:
    response.set_cookie(
        cookie_name(request),
        site.accounts.issue(admin, Kind.SESSION),
        max_age=SESSION_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="lax",
    )


def _record_failure(site: Site, name: str, origin: str) -> None:
    """Other names are left out: they could flood the log, or be a password in the wrong box."""
    with suppress(FacelatchError):
        site.record("wrong_password", site.accounts.named(name).name, origin)


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
