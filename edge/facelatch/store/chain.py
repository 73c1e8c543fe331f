"""What makes the log tamper-evident: each entry's digest is keyed and covers the one before.

Both ends of the chain are sealed too, so that entries cannot be cut from either unnoticed. Where
entries have expired from the middle, the entry after them holds a seal that spans the gap.
"""

import hashlib
import hmac
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, NamedTuple

from facelatch.store.database import Database
from facelatch.store.keys import KeyLost, Keys
from facelatch.store.records import Records

#: What an entry holds besides its id. The last two are set if it came from a site's door.
CONTENT = "time, event, reason, person, actor, detail, door, door_entry"
_STORED = f"SELECT id, {CONTENT}, gap_seal, digest FROM log"
_INSERT = f"INSERT INTO log (id, {CONTENT}, digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_BATCH = 5000
_DIGEST_BYTES = 16
_encode = json.JSONEncoder(separators=(",", ":"), default=repr).encode

End = Literal["start", "end"]


class Link(NamedTuple):
    id: int
    digest: bytes


class Chain:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._keys = keys
        self._own = Records(database, "store")

    def begin(self) -> None:
        """Seal the log before the first person is added, so that wiping it later shows."""
        self._writing_key()

    def extend(self, rows: Iterable[Sequence[object]]) -> None:
        """Append entries, each given as `CONTENT`."""
        remaining = iter(rows)
        with self._database.writing() as connection:
            key = self._writing_key()
            last = self._database.value("SELECT coalesce(max(id), 0) FROM log")
            link = self._end(key, "end")
            if link is None or link.id < last:  # Go on, but so that the break stays visible.
                link = Link(last, os.urandom(_DIGEST_BYTES))
            while batch := list(islice(remaining, _BATCH)):
                linked = []
                for row in batch:
                    values = (link.id + 1, *row)
                    link = Link(link.id + 1, _entry_digest(key, link.digest, values))
                    linked.append((*values, link.digest))
                connection.executemany(_INSERT, linked)
            self._seal(key, "end", link)

    def cut(self, through: int) -> int:
        """Delete the entries up to this id, and return how many there were."""
        with self._database.writing():
            digest = self._database.value("SELECT digest FROM log WHERE id = ?", (through,))
            self._seal(self._writing_key(), "start", Link(through, digest))
            return self._database.change("DELETE FROM log WHERE id <= ?", (through,))

    def remove(self, ids: Sequence[int]) -> tuple[int, str | None]:
        """Delete these entries, whose ids must rise, and seal the gaps that they leave.

        Returns how many went, and how they or their neighbours had been altered, which no later
        check could tell. The newest entry stays while any older one does.
        """
        with self._database.writing() as connection:
            key, unwanted = self._writing_key(), set(ids)
            newest, count = self._database.rows("SELECT max(id), count(*) FROM log")[0]
            if len(unwanted) < count:
                unwanted.discard(newest)
            earlier = "SELECT id, digest FROM log WHERE id < ? ORDER BY id DESC LIMIT 1"
            kept = next(map(Link._make, self._database.rows(earlier, (ids[0],))), None)
            link = kept or self._end(key, "start") or Link(0, b"")
            fault, gap_seals, gone = None, [], []
            for row in connection.execute(f"{_STORED} WHERE id >= ? ORDER BY id", (ids[0],)):
                fault = fault or _break_before(key, link, row)
                before, link = link, Link(row[0], _as_bytes(row[-1]))
                if link.id in unwanted:
                    gone.append(link)
                    continue
                if kept and kept != before:
                    spanned = _digest_before(before, row)
                    gap_seals.append((_gap_seal(key, kept, link.id, spanned), link.id))
                elif not kept and gone:
                    self._seal(key, "start", before)
                kept = link
                if link.id > ids[-1]:
                    break
            if not kept:
                self._seal(key, "start", link)
            connection.executemany("UPDATE log SET gap_seal = ? WHERE id = ?", gap_seals)
            connection.executemany("DELETE FROM log WHERE id = ?", (link[:1] for link in gone))
        return len(gone), fault

    def fault(self) -> str | None:
        """How the log has been altered, if it has."""
        with self._database.reading() as connection:
            if not (name := self._own.get("log_key")):
                used = self._database.value("SELECT count(*) FROM identities")
                used = used or self._database.value("SELECT count(*) FROM log")
                return "The log's seals were removed" if used else None
            try:
                key = self._keys.read(name)
            except KeyLost:
                return "The log's key is missing"
            if (link := self._end(key, "start")) is None:
                return "The seal at the log's start was altered"
            for row in connection.execute(f"{_STORED} ORDER BY id"):
                if fault := _break_before(key, link, row):
                    return fault
                link = Link(row[0], row[-1])
            return self._fault_at_end(key, link)

    def seal_name(self, person: int, name: str) -> bytes:
        """Entries hold ids, not names, so which name goes with an id is sealed as well."""
        return _digest(self._writing_key(), b"name", (person, name))

    def origin(self) -> str | None:
        """Tells this home's log from any other's."""
        name: str | None = self._own.get("log_key")
        return name

    def _fault_at_end(self, key: bytes, link: Link) -> str | None:
        if link != self._end(key, "end"):
            return f"Entries after number {link.id} are missing"
        for person, name, seal in self._database.rows("SELECT id, name, name_seal FROM people"):
            if seal != _digest(key, b"name", (person, name)):
                return f"The name of person {person} was altered"
        return None

    def _writing_key(self) -> bytes:
        if name := self._own.get("log_key"):
            with suppress(KeyLost):  # Logging goes on under a new key; the old entries then fail.
                return self._keys.read(name)
        used = name or self._database.value("SELECT count(*) FROM identities")
        self._own.set("log_key", name := self._keys.create())
        key = self._keys.read(name)
        self._seal(key, "start", Link(0, b""))
        if not used:
            self._seal(key, "end", Link(0, b""))
        return key

    def _seal(self, key: bytes, end: End, link: Link) -> None:
        values = [link.id, link.digest.hex()]
        self._own.set(f"log_{end}", [*values, _digest(key, end.encode(), values).hex()])

    def _end(self, key: bytes, end: End) -> Link | None:
        with suppress(TypeError, ValueError):
            number, digest, seal = self._own.get(f"log_{end}")
            if hmac.compare_digest(seal, _digest(key, end.encode(), [number, digest]).hex()):
                return Link(number, bytes.fromhex(digest))
        return None


def _break_before(key: bytes, link: Link, row: Sequence[Any]) -> str | None:
    """What is wrong, unless this stored row rightly comes next after `link`."""
    *values, gap_seal, digest = row
    number, before = values[0], _digest_before(link, row)
    if number != link.id + 1 and gap_seal != _gap_seal(key, link, number, before):
        return f"Entries before number {number} are missing"
    if digest != _entry_digest(key, before, values):
        return f"Entry {number} was altered, or entries before it were removed"
    return None


def _digest_before(link: Link, row: Sequence[Any]) -> bytes:
    """The digest that this row's own covers: `link`'s, or the one kept in its gap seal."""
    return _as_bytes(link.digest if row[0] == link.id + 1 else row[-2])[:_DIGEST_BYTES]


def _gap_seal(key: bytes, kept: Link, number: int, last_gone: bytes) -> bytes:
    """The digest of the last entry in a gap, then proof that facelatch made this very gap."""
    proof = _digest(key, b"gap", (kept.id, _as_bytes(kept.digest).hex(), number, last_gone.hex()))
    return last_gone + proof


def _entry_digest(key: bytes, before: bytes, values: Sequence[object]) -> bytes:
    # Format 1 had no door columns, and the digests of its entries must still hold.
    own = values[-2] is None and values[-1] is None
    return _digest(key, before, values[:-2] if own else values)


def _as_bytes(stored: object) -> bytes:
    """Whoever alters the file can put any type in any column."""
    return stored if isinstance(stored, bytes) else b""


def _digest(key: bytes, before: bytes, values: Sequence[object]) -> bytes:
    message = before + _encode(values).encode()
    return hashlib.blake2b(message, key=key, digest_size=_DIGEST_BYTES).digest()
