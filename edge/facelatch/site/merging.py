"""Merges the people of a door that joins into the office's.

They keep the hours that they had, at that door only. The office's own records always stand, and
nothing that an admin took away there comes back.
"""

import hashlib
import itertools
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from facelatch.site.faces import Face
from facelatch.store import Store
from facelatch.store.groups import Record, gives_access
from facelatch.store.names import LONGEST_NAME, folded
from facelatch.store.person import Consent
from facelatch.store.pin_hashes import translate
from facelatch.store.rows import RIGHTS

#: The name, after the door's, of the group for people who had no groups to limit them.
_EVERYONE = "everyone"
#: The rights that must agree before someone whom the office knows is given the door.
_LIMITS = tuple(right for right in RIGHTS if right not in ("granted", "uses_set"))


class JoiningPerson(NamedTuple):
    """What joining does with one of the door's people."""

    name: str
    #: "known" means that the office has them already, and its record stands.
    outcome: Literal["added", "known", "erased"]
    message: str


class DoorMerge:
    """Make it, and call `save`, inside one transaction."""

    def __init__(self, store: Store, door: str, roster: Mapping[str, Any], merge: bool) -> None:
        """`roster` is the door's `Roster.export`, with its "door" name if it had one."""
        self._store = store
        self._door = door
        self._uid_salt = os.urandom(16)
        self._former_name: str | None = roster["door"]
        self._office = store.roster.people()
        self._salts = store.credentials.salts()
        self._removed = store.people.removed()
        self._schedules = {self._uid(u): self._named(r) for u, r in roster["schedules"].items()}
        self._groups = {self._uid(u): self._group(r) for u, r in roster["groups"].items()}
        self._everyone = self._uid("")
        everyone = {"name": _EVERYONE, "schedule": None, "any_time": True, "doors": None}
        self._groups[self._everyone] = self._group(everyone)
        #: The records to put at the office, by uid.
        self._records: dict[str, Record] = {}
        #: By the door's uid: what becomes of each, and the office's uid of those whom it knows.
        self.people: dict[str, JoiningPerson] = {}
        self.known: dict[str, str] = {}
        self._matched: set[str] = set()
        #: The office's uids of those whom the door had suspended, and the office has not.
        self.barred: list[str] = []
        for uid, record in roster["people"].items():
            self.people[uid] = self._place(uid, record, merge)

    @property
    def faces_needed(self) -> list[str]:
        return [u for u, r in self._records.items() if r["consent"] and u not in self._office]

    def save(self, faces: Mapping[str, Face], actor: str) -> None:
        store, needed = self._store, self.faces_needed
        records = self._records.values()
        groups = {
            uid: self._groups[uid] for r in records for uid in r["groups"] if uid in self._groups
        }
        used = {record["schedule"] for record in (*records, *groups.values())}
        schedules = {uid: record for uid, record in self._schedules.items() if uid in used}
        store.roster.put(schedules, groups, self._records)
        for uid in needed:
            consent = Consent(*self._records[uid]["consent"])
            store.faces.add(
                store.people.identity(uid), faces[uid].looks, faces[uid].bundle, consent
            )
        for uid in self._records:
            store.log.record("person_merged", actor, store.people.identity(uid), self._door)

    def _place(self, uid: str, record: Record, merge: bool) -> JoiningPerson:
        store, name, member_id = self._store, record["name"], record["member_id"]
        rival = store.rows.present(uid) or store.people.rival(name, member_id)
        if rival and (known := store.rows.uid(rival)) not in self._matched:
            self.known[uid] = known
            self._matched.add(known)
            # With the same uid, the door's record is an old copy of the office's, and adds nothing.
            return JoiningPerson(
                name, "known", self._settle_known(known, record, merge and known != uid)
            )
        if rival or not merge:
            return JoiningPerson(name, "erased", "Erased from this door")
        if uid in self._removed or store.revocations.erased(name, member_id):
            return JoiningPerson(name, "erased", "Erased, since the office has erased them")
        return JoiningPerson(name, "added", self._add(uid, record))

    def _settle_known(self, uid: str, record: Record, merge: bool) -> str:
        ours, theirs = self._office[uid], self._at_this_door(record)
        doors = self._store.people.get(self._store.people.identity(uid)).doors
        words = f"Taken to be the office's {ours['name']}, whose cards, PIN, face and limits apply"
        if record["suspended"] > ours["suspended"] or record["lapsed"] > ours["lapsed"]:
            self.barred.append(uid)
            return f"{words}; stays barred at this door"
        if doors is None or folded(self._door) in map(folded, doors):
            return f"{words}; may use this door"
        same_limits = all(ours[right] == theirs[right] for right in _LIMITS)
        if merge and same_limits and ours["granted"] == theirs["granted"] == "groups":
            self._records[uid] = {**ours, "groups": sorted({*ours["groups"], *theirs["groups"]})}
            return f"{words}; keeps their hours at this door"
        return f"{words}; loses this door until the office puts them in a group for it"

    def _add(self, uid: str, record: Record) -> str:
        credentials, revocations = self._store.credentials, self._store.revocations
        lost = [c for c in record["cards"] if credentials.card_holder(c) or revocations.card(c)]
        notes = [f"without card {card}, which the office has given out or revoked" for card in lost]
        if pin := record["pin"]:
            salts = self._salts | {pin[0]: bytes.fromhex(pin[1])}
            hashes = translate(pin[0], bytes.fromhex(pin[2]), salts) if pin[1] else {}
            if not hashes or credentials.holders(hashes) or revocations.pin(hashes):
                pin = None
                notes.append("needs a new PIN")
        cards = [card for card in record["cards"] if card not in lost]
        # The office's membership list has never spoken of them, so it must not suspend them.
        self._records[uid] = self._at_this_door(record) | {
            "cards": cards,
            "pin": pin,
            "listed": None,
        }
        return "; ".join(["Added to the office, for this door only", *notes])

    def _at_this_door(self, record: Record) -> Record:
        """The record with the same hours as before, but granted through this door's groups."""
        groups = [self._uid(uid) for uid in record["groups"]]
        granted, schedule = record["granted"], record["schedule"] and self._uid(record["schedule"])
        if granted == "any_time":
            schedule = None
        if granted == "any_time" or (granted == "schedule" and schedule):
            granted, groups = "groups", [*groups, self._everyone]
        granted = "groups" if granted == "groups" else "nothing"
        return {**record, "granted": granted, "schedule": schedule, "groups": sorted(groups)}

    def _group(self, record: Record) -> Record:
        doors = record["doors"]
        opened = doors is None or folded(self._former_name or "") in map(folded, doors)
        schedule = record["schedule"] and self._uid(record["schedule"])
        doors = [self._door] * opened if gives_access(record) else None
        return self._named(record) | {"schedule": schedule, "doors": doors}

    def _named(self, record: Record) -> Record:
        """Under a name that the office does not use, since its own must stay as they are."""
        stem, store = f"{self._door}: {record['name']}"[: LONGEST_NAME - 5], self._store
        table = store.schedules if "windows" in record else store.groups
        names = (f"{stem} {number}" if number > 1 else stem for number in itertools.count(1))
        return {**record, "name": next(name for name in names if not table.find(name))}

    def _uid(self, door_uid: str) -> str:
        return hashlib.sha256(self._uid_salt + door_uid.encode()).hexdigest()[:32]
