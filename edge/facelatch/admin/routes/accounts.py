"""Signing in and out, admins and tokens."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from facelatch.admin import tls
from facelatch.admin.accounts import SESSION_SECONDS, Admin, Caller, Kind, Role
from facelatch.admin.guard import cookie_name
from facelatch.admin.routes.forms import Body, Id, Text, download
from facelatch.admin.state import CurrentCaller, Shared, SharedState
from facelatch.errors import FacelatchError

router = APIRouter(tags=["admins"])


class Login(Body):
    name: Text
    password: Text


class Link(Body):
    code: Text


class NewPassword(Body):
    current: Text
    password: Text
    keep_tokens: bool = False


class NewAdmin(Login):
    current: Text = Field(description="The password of the admin who asks.")
    role: Role = Field(Role.ADMIN, description="A keeper can only unlock and issue passes.")


class NewToken(Body):
    label: Text
    kind: Literal["read", "unlock", "backup", "picture", "full"] = "read"


class Token(BaseModel):
    id: int
    label: str
    kind: Kind
    admin: Admin
    created: float


class Secret(BaseModel):
    token: Annotated[str, Field(description="Shown this once.")]


@router.post("/session", status_code=204, openapi_extra={"security": []})
async def sign_in(login: Login, shared: Shared, request: Request, response: Response) -> None:
    """For the web pages. Scripts send a token instead."""
    admin = await shared.passwords.check(_address(request), login.name, login.password)
    origin = f"From {_address(request)}"
    if admin is None:
        await run_in_threadpool(_record_failure, shared, login.name, origin)
        raise HTTPException(401, "The name or the password is wrong")
    await run_in_threadpool(_start_session, shared, admin, request, response)
    await run_in_threadpool(shared.record, "signed_in", admin.name, origin)


@router.put("/session", status_code=204, openapi_extra={"security": []})
def sign_in_by_link(link: Link, shared: Shared, request: Request, response: Response) -> None:
    """For the address that `make try` opens."""
    admin = shared.accounts.use_link(link.code)
    if admin is None:
        raise HTTPException(401, "That address has been used or is too old; sign in by name")
    _start_session(shared, admin, request, response)
    shared.record("signed_in", admin.name, f"From {_address(request)}")


@router.delete("/session", status_code=204)
def sign_out(shared: Shared, caller: CurrentCaller, request: Request, response: Response) -> None:
    """End the session, or the token, that asks."""
    shared.accounts.revoke(caller)
    response.delete_cookie(cookie_name(request), secure=request.url.scheme == "https")


@router.put("/password", status_code=204)
async def change_password(
    change: NewPassword, shared: Shared, caller: CurrentCaller, request: Request, response: Response
) -> None:
    """Also signs this admin out of every other browser, and revokes their tokens."""
    await _confirm(shared, caller, request, change.current)
    accounts = shared.accounts
    await run_in_threadpool(
        accounts.set_password, caller.admin, change.password, change.keep_tokens
    )
    await run_in_threadpool(_start_session, shared, caller.admin, request, response)
    await run_in_threadpool(shared.record, "password_changed", caller.actor, caller.admin.name)


@router.get("/admins")
def list_admins(shared: Shared) -> list[Admin]:
    return shared.accounts.admins()


@router.post("/admins", status_code=201)
async def add_admin(
    new: NewAdmin, shared: Shared, caller: CurrentCaller, request: Request
) -> Admin:
    await _confirm(shared, caller, request, new.current)
    admin = await run_in_threadpool(shared.accounts.add, new.name, new.password, new.role)
    detail = f"{admin.name}, as a door keeper" if admin.role is Role.KEEPER else admin.name
    await run_in_threadpool(shared.record, "admin_added", caller.actor, detail)
    return admin


@router.delete("/admins/{admin_id}", status_code=204)
def remove_admin(admin_id: Id, shared: Shared, caller: CurrentCaller) -> None:
    """Their sessions and tokens end at once."""
    admin = next((admin for admin in shared.accounts.admins() if admin.id == admin_id), None)
    if admin is None:
        raise HTTPException(404, "There is no such admin")
    if admin == caller.admin:
        raise FacelatchError("You cannot remove yourself; ask another admin")
    shared.accounts.remove(admin)
    shared.record("admin_removed", caller.actor, admin.name)


@router.get("/certificate", response_class=StreamingResponse)
def download_certificate(shared: Shared) -> StreamingResponse:
    """What a phone or a script should trust: the door's own certificate authority."""
    if not shared.home.tls_certificate.exists():
        raise HTTPException(404, "These pages have no certificate of their own making")
    pem = tls.trusted_certificate(shared.home)
    return download(iter([pem]), "certificate", "crt", "application/x-x509-ca-cert")


@router.get("/tokens")
def list_tokens(shared: Shared) -> list[Token]:
    return [Token.model_validate(token, from_attributes=True) for token in shared.accounts.tokens()]


@router.post("/tokens", status_code=201)
def create_token(token: NewToken, shared: Shared, caller: CurrentCaller) -> Secret:
    secret = shared.accounts.issue(caller.admin, Kind(token.kind), token.label)
    shared.record("token_created", caller.actor, f"{token.label} ({token.kind})")
    return Secret(token=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: Id, shared: Shared, caller: CurrentCaller) -> None:
    token = next((token for token in shared.accounts.tokens() if token.id == token_id), None)
    if token is None:
        raise HTTPException(404, "There is no such token")
    shared.accounts.revoke(token)
    shared.record("token_revoked", caller.actor, token.label)


async def _confirm(shared: SharedState, caller: Caller, request: Request, password: str) -> None:
    """So that whoever finds a signed-in phone cannot make their stay permanent."""
    if not await shared.passwords.check(_address(request), caller.admin.name, password):
        raise HTTPException(403, "Your own password is wrong")


def _start_session(shared: SharedState, admin: Admin, request: Request, response: Response) -> None:
    response.set_cookie(
        cookie_name(request),
        shared.accounts.issue(admin, Kind.SESSION),
        max_age=SESSION_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="lax",
    )


def _record_failure(shared: SharedState, name: str, origin: str) -> None:
    """Other names are left out: they could flood the log, or be a password in the wrong box."""
    with suppress(FacelatchError):
        shared.record("wrong_password", shared.accounts.named(name).name, origin)


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
