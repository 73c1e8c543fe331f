"""The one gate before every route: sign-in, forgery checks, size limits and safe headers.

It stands outside the router, so a new route is closed until it is listed here as public, and
no upload is read before its sender is known.
"""

import hashlib
import hmac

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facelatch.admin import permissions
from facelatch.admin.accounts import Accounts, Caller, Kind

PUBLIC = {("GET", "/login"), ("POST", "/api/session"), ("PUT", "/api/session")}
STATIC = "/static/"
CSRF_HEADER = "X-CSRF-Token"

MEGABYTE = 1_000_000
FORM_LIMIT = MEGABYTE // 10
PHOTOS_LIMIT = 100 * MEGABYTE
#: By the last part of the path.
UPLOAD_LIMITS = {
    "photos": PHOTOS_LIMIT,
    "spreadsheet": 5 * MEGABYTE,
    "sync": 5 * MEGABYTE,
    "restore": 1000 * MEGABYTE,
    "restore-plan": 1000 * MEGABYTE,
}

SAFE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(request: Request) -> str:
    # Browsers let only this very host set a cookie with the prefix, and only over HTTPS.
    return "__Host-facelatch" if request.url.scheme == "https" else "facelatch"


def csrf_token(request: Request) -> str:
    """A proof, for a page to send back, that it was served to this session."""
    secret = request.cookies.get(cookie_name(request), "")
    return hmac.new(secret.encode(), b"csrf", hashlib.sha256).hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, accounts: Accounts) -> None:
        self._app = app
        self._accounts = accounts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request, path = Request(scope), scope["path"]

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SAFE_HEADERS)
                headers["Cache-Control"] = "no-cache" if path.startswith(STATIC) else "no-store"
            await send(message)

        limit = UPLOAD_LIMITS.get(path.rpartition("/")[2], FORM_LIMIT)
        try:
            await self._admit(request, path)
            _check_size(int(request.headers.get("content-length", 0)), limit)
        except HTTPException as refusal:
            return await _turn_away(refusal, path)(scope, receive, send_safely)
        return await self._app(scope, _limited(receive, limit), send_safely)

    async def _admit(self, request: Request, path: str) -> None:
        changes = request.method not in permissions.READING
        origin = request.headers.get("origin")
        if changes and origin and origin.partition("://")[2] != request.headers.get("host"):
            raise HTTPException(403, "Another site may not make changes here")
        if (request.method, path) in PUBLIC or (path.startswith(STATIC) and not changes):
            return
        caller = await run_in_threadpool(self._identify, request)
        if caller is None:
            raise HTTPException(401, "Sign in, or send a token that has not been revoked")
        if why_not := permissions.refusal(caller, request.method, path):
            if caller.kind is Kind.SESSION and not path.startswith("/api/"):
                raise HTTPException(303, why_not)  # A door keeper has followed an admin's link.
            raise HTTPException(403, why_not)
        if changes and caller.kind is Kind.SESSION:
            sent = request.headers.get(CSRF_HEADER, "")
            if not hmac.compare_digest(sent.encode(), csrf_token(request).encode()):
                raise HTTPException(403, "This page is out of date; reload it and try again")
        request.state.caller = caller

    def _identify(self, request: Request) -> Caller | None:
        # Addresses get saved and shared, so only the token that sees least may stand in one.
        if request.scope["path"] == permissions.PICTURE and "token" in request.query_params:
            caller = self._accounts.identify(request.query_params["token"])
            return caller if caller and caller.kind is Kind.PICTURE else None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        by_token = scheme.lower() == "bearer"
        secret = token.strip() if by_token else request.cookies.get(cookie_name(request))
        caller = self._accounts.identify(secret) if secret else None
        # A token in a cookie would travel with forged requests, and tokens are not checked for it.
        return caller if caller and by_token == (caller.kind is not Kind.SESSION) else None


def _turn_away(refusal: HTTPException, path: str) -> Response:
    if refusal.status_code == 401 and not path.startswith("/api/"):
        return RedirectResponse("/login", 303)
    if refusal.status_code == 303:
        return RedirectResponse("/", 303)
    headers = {"WWW-Authenticate": "Bearer"} if refusal.status_code == 401 else None
    return JSONResponse({"message": refusal.detail, "reason": None}, refusal.status_code, headers)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"That is too large; the limit is {limit / MEGABYTE:g} MB")


def _limited(receive: Receive, limit: int) -> Receive:
    """Count what arrives, since a request need not declare its length."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        _check_size(received, limit)
        return message

    return counted
