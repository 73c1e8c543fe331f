"""The roster as it travels: entries in shards, an index for each door, and their versions.

An entry is one person, group, schedule or door, under a key such as "person/UID". A deleted one
stays, with the value None. Entries are spread over shards, so that a change sends only one.

A version is an era and a number. Each start of the office's link begins a new era, and an index
lists how far each earlier era got. So a door can tell an office that is ahead of it from one that
was restored from a backup, however many changes that office has made since.
"""

import hashlib
import json
import zlib
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from facelatch.site.crypto import to_json
from facelatch.store import Store

FORMAT = 1
SHARDS = 256

Kind = Literal["person", "group", "schedule", "door"]
Value = dict[str, Any] | None
#: The last number of each era.
History = Mapping[str, int]


class Version(NamedTuple):
    era: str
    number: int

    def is_in(self, history: History) -> bool:
        return self.number <= history.get(self.era, 0)


#: What a door has before its first roster. It is in every history.
NO_VERSION = Version("", 0)


class RosterEntry(NamedTuple):
    #: The version in which it last changed.
    changed: Version
    value: Value


class Index(NamedTuple):
    """All that one door should hold, as the keys of pieces."""

    version: Version
    history: dict[str, int]
    #: By shard. Empty shards are left out.
    shards: dict[str, str]
    #: A piece that holds, by uid, the digest and key of each face that this door may have.
    face_list: str
    format: int = FORMAT

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Index":
        version, history = Version(*values["version"]), values["history"]
        return cls(version, history, values["shards"], values["face_list"], values["format"])


def entry_key(kind: Kind, name: str) -> str:
    return f"{kind}/{name}"


def of_kind(kind: Kind, values: Mapping[str, Value]) -> dict[str, Value]:
    """The values of one kind, by uid or id."""
    prefix = entry_key(kind, "")
    return {key.removeprefix(prefix): v for key, v in values.items() if key.startswith(prefix)}


def put_values(store: Store, values: Mapping[str, Value]) -> None:
    """Make the store's schedules, groups and people as given. Faces are left as they are."""
    people = {
        uid: value and without_face(value) for uid, value in of_kind("person", values).items()
    }
    store.roster.put(of_kind("schedule", values), of_kind("group", values), people)


def without_face(person: dict[str, Any]) -> dict[str, Any]:
    """A person's entry is the store's record of them, and the digest of their face."""
    return {field: value for field, value in person.items() if field != "face"}


def shard_of(key: str) -> str:
    return f"{zlib.crc32(key.encode()) % SHARDS:02x}"


def digest_of(value: Value) -> str:
    return "" if value is None else hashlib.sha256(to_json(value)).hexdigest()[:24]


def pack_shard(entries: Mapping[str, RosterEntry]) -> bytes:
    return zlib.compress(to_json(entries), 1)


def unpack_shard(content: bytes) -> dict[str, RosterEntry]:
    entries = json.loads(zlib.decompress(content))
    return {key: RosterEntry(Version(*changed), value) for key, (changed, value) in entries.items()}
