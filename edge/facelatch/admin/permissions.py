"""What each kind of admin and each kind of token may ask for."""

import re

from facelatch.admin.accounts import Caller, Kind, Role

READING = {"GET", "HEAD"}
PICTURE = "/api/camera.jpg"
# With these, a token could arrange to outlive its own revocation.
_NEVER_FOR_TOKENS = (
    *(f"/api/{part}" for part in ("admins", "tokens", "password", "mqtt", "restore")),
    *(f"/api/site/{part}" for part in ("create", "invite", "remove", "preview", "join", "leave")),
)
# A backup holds every face and the settings' passwords, so it takes a token of its own.
_BACKUP = "/api/backup"
# These give one person's stored pictures, so reading them all would amount to a backup.
_STORED_FACE = re.compile(r"/api/people/[^/]+/(export|looks/)")
_UNLOCKING = {"/api/door", "/api/door/unlock", "/api/door/lock"}
_FOR_KEEPERS = {
    *_UNLOCKING,
    *("/", "/banner", "/passes", "/settings"),
    *("/api/events", "/api/passes", "/api/password", "/api/certificate"),
}


def refusal(caller: Caller, method: str, path: str) -> str | None:
    """Why this caller may not make this request, or None if they may."""
    if path == "/api/session":
        return None
    if caller.admin.role is Role.KEEPER and path not in _FOR_KEEPERS:
        return "A door keeper can only unlock and issue passes; ask an admin"
    general = path.startswith("/api/") and not path.startswith((*_NEVER_FOR_TOKENS, _BACKUP))
    allowed = {
        Kind.SESSION: True,
        Kind.PICTURE: path == PICTURE,
        Kind.READ: general and method in READING and not _STORED_FACE.match(path),
        Kind.UNLOCK: path in _UNLOCKING,
        Kind.BACKUP: path == _BACKUP,
        Kind.FULL: general,
    }
    return None if allowed[caller.kind] else f"A token of the kind '{caller.kind}' may not do this"


def sees_unknown_cards(caller: Caller) -> bool:
    """Only for whoever could set a PIN anyway, since an unknown card may be a mistyped one."""
    return caller.admin.role is Role.ADMIN and caller.kind in (Kind.SESSION, Kind.FULL)
