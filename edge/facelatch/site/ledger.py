"""The office's account of what it has published: each entry, and when it last changed."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from facelatch.site.crypto import OfficeKeys, Piece
from facelatch.site.roster import (
    History,
    RosterEntry,
    Value,
    Version,
    digest_of,
    entry_key,
    pack_shard,
    shard_of,
)
from facelatch.store.records import Records

_SHARD_RECORD = "ledger/"


class Mark(NamedTuple):
    """What is saved of an entry. It holds none of the content, so an erasure leaves nothing."""

    era: str
    number: int
    #: Of the value; empty for a deleted entry.
    digest: str
    #: Of the person's face; empty if they have none.
    face: str

    @classmethod
    def of(cls, entry: RosterEntry) -> "Mark":
        face = (entry.value or {}).get("face") or ""
        return cls(*entry.changed, digest_of(entry.value), face)

    @property
    def changed(self) -> Version:
        return Version(self.era, self.number)


class Merge(NamedTuple):
    """What a door's roster has that the office's lacks."""

    #: Changed at the door's end alone, so they can be taken as they are.
    newer: dict[str, RosterEntry]
    #: Changed at both ends, in different ways: the door's values.
    conflicts: dict[str, Value]


class Ledger:
    def __init__(self, records: Records, keys: OfficeKeys) -> None:
        self._records = records
        self._keys = keys
        saved = records.all()
        self.history: dict[str, int] = saved.get("history", {})
        self.version = Version(os.urandom(6).hex(), 0)
        #: The present value of every entry that is not deleted.
        self.values: dict[str, dict[str, Any]] = {}
        #: By shard, as of the last `close_version`.
        self.pieces: dict[str, Piece] = {}
        self._marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        for name, marks in saved.items():
            if name.startswith(_SHARD_RECORD):
                shard = name.removeprefix(_SHARD_RECORD)
                self._marks[shard] = {key: Mark(*mark) for key, mark in marks.items()}
        self._unpacked = set(self._marks)
        self._unsaved: set[str] = set()

    @property
    def has_changes(self) -> bool:
        """Whether there is anything for a new version to hold. An era's first always has."""
        return bool(self._unpacked) or not self.version.number

    def keys(self) -> set[str]:
        """Of the entries that are not deleted."""
        return {key for marks in self._marks.values() for key, m in marks.items() if m.digest}

    def mark(self, key: str) -> Mark | None:
        return self._marks[shard_of(key)].get(key)

    def face_of(self, uid: str) -> str:
        """The digest of this person's published face; empty if they have none."""
        mark = self.mark(entry_key("person", uid))
        return mark.face if mark else ""

    def update(self, key: str, value: Value) -> None:
        """Take an entry's present value. If it has changed, it belongs to the next version."""
        before = self.mark(key)
        if before and before.digest == digest_of(value):
            self._keep_value(key, value)
        else:
            self.adopt(key, RosterEntry(Version(self.version.era, self.version.number + 1), value))

    def adopt(self, key: str, entry: RosterEntry) -> None:
        shard = shard_of(key)
        self._marks[shard][key] = Mark.of(entry)
        self._keep_value(key, entry.value)
        self._unpacked.add(shard)
        self._unsaved.add(shard)

    def close_version(self) -> None:
        """Make the changes so far the next version."""
        self.version = Version(self.version.era, self.version.number + 1)
        self.history[self.version.era] = self.version.number
        for shard in self._unpacked:
            entries = {
                key: RosterEntry(mark.changed, self.values.get(key))
                for key, mark in self._marks[shard].items()
            }
            self.pieces[shard] = self._keys.piece(pack_shard(entries))
        self._unpacked.clear()

    def save(self) -> None:
        """Call it inside a transaction, and `mark_saved` once that has ended well."""
        self._records.set("history", self.history)
        for shard in self._unsaved:
            self._records.set(_SHARD_RECORD + shard, self._marks[shard])

    def mark_saved(self) -> None:
        self._unsaved.clear()

    def compare(self, entries: Mapping[str, RosterEntry], history: History) -> Merge:
        """Set the entries of a roster with this `history` against the office's own."""
        merge = Merge({}, {})
        for key, entry in entries.items():
            if entry.changed.is_in(self.history):
                continue
            ours = self.mark(key)
            if not ours or ours.changed.is_in(history) or ours.digest == digest_of(entry.value):
                merge.newer[key] = entry
            else:
                merge.conflicts[key] = entry.value
        return merge

    def extend_history(self, history: History) -> None:
        for era, number in history.items():
            self.history[era] = max(number, self.history.get(era, 0))

    def _keep_value(self, key: str, value: Value) -> None:
        if value is None:
            self.values.pop(key, None)
        else:
            self.values[key] = value
