"""Admins, their sessions, and the API's tokens.

They have a file of their own, outside backups, so that a restore revives no revoked token.
"""

import hashlib
import math
import secrets
import sqlite3
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.store.names import clean_name, folded
from facelatch.store.versioning import migrate

SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 200
SESSION_SECONDS = 30 * 86_400
LINK_SECONDS = 300

_MIGRATIONS = (
    (
        """CREATE TABLE admins (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
            password_hash TEXT NOT NULL
        )""",
        """CREATE TABLE keys (
            id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, kind TEXT NOT NULL,
            admin INTEGER NOT NULL REFERENCES admins ON DELETE CASCADE, label TEXT NOT NULL,
            created REAL NOT NULL
        )""",
    ),
    ("ALTER TABLE admins ADD COLUMN role TEXT NOT NULL DEFAULT 'admin'",),
)
_ADMINS = "SELECT id, name, role, password_hash FROM admins"
_KEYS = (
    "SELECT keys.id, kind, label, created, admin, name, role "
    "FROM keys JOIN admins ON admin = admins.id"
)

_hasher = PasswordHasher(time_cost=3, memory_cost=32_768, parallelism=1)


class Role(StrEnum):
    ADMIN = "admin"
    #: A door keeper can unlock and issue passes, and nothing else.
    KEEPER = "keeper"


class Kind(StrEnum):
    """What a secret is good for. All but the first two are kinds of API token."""

    SESSION = "session"
    #: Exchanged for a session, once.
    LINK = "link"
    PICTURE = "picture"
    READ = "read"
    UNLOCK = "unlock"
    BACKUP = "backup"
    FULL = "full"


_LIFETIMES = {Kind.SESSION: SESSION_SECONDS, Kind.LINK: LINK_SECONDS}
TOKEN_KINDS = tuple(kind for kind in Kind if kind not in _LIFETIMES)


@dataclass(frozen=True)
class Admin:
    id: int
    name: str
    role: Role


@dataclass(frozen=True)
class Caller:
    """A session or a token, and the admin behind it."""

    id: int
    kind: Kind
    admin: Admin
    label: str
    created: float

    @property
    def actor(self) -> str:
        """How the log names this caller."""
        return f"{self.admin.name} ({self.label})" if self.label else self.admin.name


class Accounts:
    """Only digests of sessions and tokens are stored. Every call sees other processes' changes."""

    def __init__(self, home: Home, clock: Callable[[], float] = time.time) -> None:
        self._home = home
        self._clock = clock

    def admins(self) -> list[Admin]:
        return [_admin(row) for row in self._rows(f"{_ADMINS} ORDER BY folded")]

    def named(self, name: str) -> Admin:
        for row in self._rows(f"{_ADMINS} WHERE folded = ?", folded(name)):
            return _admin(row)
        raise FacelatchError(f'No admin is called "{name}"; see "facelatch admin list"')

    def add(self, name: str, password: str, role: Role = Role.ADMIN) -> Admin:
        name = clean_name(name)
        insert = "INSERT INTO admins (name, folded, password_hash, role) VALUES (?, ?, ?, ?)"
        try:
            self._rows(insert, name, folded(name), _hash(password), role)
        except sqlite3.IntegrityError:
            raise FacelatchError(f'There is already an admin called "{name}"') from None
        return self.named(name)

    def remove(self, admin: Admin) -> None:
        """Their sessions and tokens end with them."""
        self._rows("DELETE FROM admins WHERE id = ?", admin.id)

    def set_password(self, admin: Admin, password: str, keep_tokens: bool = False) -> None:
        """Also signs the admin out everywhere, and revokes their tokens."""
        hashed = _hash(password)
        with self._open() as database:
            database.execute("UPDATE admins SET password_hash = ? WHERE id = ?", (hashed, admin.id))
            ended = "DELETE FROM keys WHERE admin = ? AND (kind IN ('session', 'link') OR NOT ?)"
            database.execute(ended, (admin.id, keep_tokens))

    def check_password(self, name: str, password: str) -> Admin | None:
        """Takes as long for an unknown name as for a wrong password."""
        rows = self._rows(f"{_ADMINS} WHERE folded = ?", folded(name))
        try:
            _hasher.verify(rows[0][3] if rows else _decoy(), _password_bytes(password))
        except VerificationError:
            return None
        return _admin(rows[0])

    def issue(self, admin: Admin, kind: Kind, label: str = "") -> str:
        """A new session or token. Its secret is returned once and cannot be found again."""
        if admin.role is Role.KEEPER and kind in TOKEN_KINDS and kind is not Kind.UNLOCK:
            raise FacelatchError(f"{admin.name} is a door keeper; give them an unlock token")
        label = clean_name(label) if kind in TOKEN_KINDS else ""
        secret = f"fl_{secrets.token_urlsafe(32)}"
        with self._open() as database:
            database.executemany(
                "DELETE FROM keys WHERE kind = ? AND created < ?",
                [(brief, self._clock() - seconds) for brief, seconds in _LIFETIMES.items()],
            )
            database.execute(
                "INSERT INTO keys (digest, kind, admin, label, created) VALUES (?, ?, ?, ?, ?)",
                (_digest(secret), kind, admin.id, label, self._clock()),
            )
        return secret

    def sign_in_link(self, admin: Admin) -> str:
        """A path that signs a browser in without the password: once, and for five minutes."""
        return f"/login#{self.issue(admin, Kind.LINK)}"

    def use_link(self, secret: str) -> Admin | None:
        link = self._unexpired(secret)
        if link is None or link.kind is not Kind.LINK:
            return None
        with self._open() as database:
            first = database.execute("DELETE FROM keys WHERE id = ?", (link.id,)).rowcount
        return link.admin if first else None

    def identify(self, secret: str) -> Caller | None:
        """The session or token that has this secret."""
        caller = self._unexpired(secret)
        return caller if caller and caller.kind is not Kind.LINK else None

    def tokens(self) -> list[Caller]:
        return self._callers("WHERE kind NOT IN ('session', 'link') ORDER BY keys.id")

    def revoke(self, caller: Caller) -> None:
        self._rows("DELETE FROM keys WHERE id = ?", caller.id)

    def _unexpired(self, secret: str) -> Caller | None:
        for caller in self._callers("WHERE digest = ?", _digest(secret)):
            if self._clock() - caller.created < _LIFETIMES.get(caller.kind, math.inf):
                return caller
        return None

    def _callers(self, clause: str, *values: object) -> list[Caller]:
        return [
            Caller(key, Kind(kind), _admin(admin), label, created)
            for key, kind, label, created, *admin in self._rows(f"{_KEYS} {clause}", *values)
        ]

    def _rows(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._open() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        path = self._home.accounts
        self._home.create()
        with self._home.as_owner():
            if not path.exists():
                path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(path, timeout=10)) as database:
                database.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA")
                migrate(database, _MIGRATIONS, path)
                with database:
                    yield database
        except sqlite3.IntegrityError:
            raise
        except sqlite3.DatabaseError as error:
            raise FacelatchError(f"{path} cannot be used: {error}") from None


def _admin(row: Sequence[Any]) -> Admin:
    return Admin(row[0], row[1], Role(row[2]))


def _hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD or len(set(password)) < 5:
        raise FacelatchError(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters, at least five "
            "of them different; a few unrelated words make a good one"
        )
    return _hasher.hash(_password_bytes(password))


def _password_bytes(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_bytes(32))


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
