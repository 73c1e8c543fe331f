"""The people, groups and schedules as JSON that means the same in every home.

Backups and the doors of a site both carry these records. They leave out the faces, and what belongs
to one door alone: ids, versions, its own bars and the looks that it has learnt.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from facelatch.store.groups import Record
from facelatch.store.person import Consent
from facelatch.store.rows import DETAILS, RIGHTS

if TYPE_CHECKING:
    from facelatch.store import Store

#: Records by uid. None stands for one that is to be removed.
Records = Mapping[str, Record | None]

_COLUMNS = (*DETAILS, *RIGHTS)
_CHOSEN = "(?1 IS NULL OR uid IN (SELECT value FROM json_each(?1)))"


class Roster:
    def __init__(self, store: Store) -> None:
        self._store = store

    def export(self, uids: Collection[str] | None = None) -> dict[str, dict[str, Record]]:
        """The "schedules", "groups" and "people", each by uid. `uids` chooses among the people."""
        store = self._store
        with store.snapshot():
            return {
                "schedules": store.schedules.records(),
                "groups": store.groups.records(),
                "people": self.people(uids),
            }

    def people(self, uids: Collection[str] | None = None) -> dict[str, Record]:
        store, chosen = self._store, (None if uids is None else json.dumps([*uids]),)

        def select(columns: str, table: str, key: str) -> list[tuple[Any, ...]]:
            query = f"SELECT uid, {columns} FROM {table} t JOIN identities i ON i.id = t.{key}"
            return store.database.rows(f"{query} WHERE {_CHOSEN} ORDER BY 2", chosen)

        with store.snapshot():
            people: dict[str, Record] = {
                uid: dict(zip(_COLUMNS, row, strict=True))
                | {"groups": [], "cards": [], "pin": None, "consent": None}
                for uid, *row in select(", ".join(_COLUMNS), "people", "id")
            }
            for uid, group in select('"group"', "members", "person"):
                people[uid]["groups"].append(group)
            for uid, card in select("card", "cards", "person"):
                people[uid]["cards"].append(card)
            salts = store.credentials.salts()
            for uid, salt, digest in select("salt, hash", "pins", "person"):
                # A lost salt is left blank, since another copy of it may yet be found.
                people[uid]["pin"] = [salt, salts.get(salt, b"").hex(), digest.hex()]
            for uid, *consent in select(
                "consent_time, consent_by, consent_note", "faces", "person"
            ):
                people[uid]["consent"] = consent
        return people

    def put(self, schedules: Records, groups: Records, people: Records) -> None:
        """Make these as given, whatever was revoked here. Those that are not named stay."""
        store = self._store
        with store.transaction():
            for table, records in ((store.schedules, schedules), (store.groups, groups)):
                here = table.records()
                for uid, record in records.items():
                    if record != here.get(uid):
                        table.put(uid, record)
            before = self.people(people.keys())
            changed = {uid: record for uid, record in people.items() if record != before.get(uid)}
            # First, so that a card, PIN or member id can pass from one to another.
            for uid in changed.keys() & before.keys():
                self._take_away(store.people.identity(uid), before[uid], changed[uid])
            pins = [record["pin"] for record in changed.values() if record and record["pin"]]
            for name, salt in {(name, salt) for name, salt, _ in pins if salt}:
                store.keys.adopt(name, bytes.fromhex(salt))
            for uid, record in changed.items():
                if record and uid in before:
                    self._update(store.people.identity(uid), before[uid], record)
                elif record:
                    self.insert(uid, record)

    def insert(self, uid: str, record: Record) -> int:
        """Add someone who is not here, whose salt is. Call it inside a transaction."""
        store = self._store
        person = store.people.insert(uid, record["name"], record["created"])
        known = store.journal.about(uid)
        columns = {column: record[column] for column in _COLUMNS}
        if known:  # They have been here before, and the journal must not contradict them.
            store.journal.write(uid, "removed", False)
            for field, change in known.items():
                kind, _, group = field.partition(":")
                value = group in record["groups"] if kind == "group" else columns.get(field)
                if (kind == "group" or field in columns) and value != change.value:
                    store.journal.write(uid, field, value)
            for group in record["groups"]:
                if f"group:{group}" not in known:
                    store.journal.write(uid, f"group:{group}", True)
            columns["barred"] = "barred" in known and known["barred"].value
        store.rows.apply(person, columns)
        for group in record["groups"]:
            store.rows.apply_group(person, group, True)
        self._give(person, record)
        return person

    def _take_away(self, person: int, old: Record, new: Record | None) -> None:
        store = self._store
        if new is None:
            store.people.remove(person, revoke=False)
            return
        for card in set(old["cards"]) - set(new["cards"]):
            store.credentials.remove_card(person, card, revoke=False)
        if _pin_hash(old) != _pin_hash(new):
            store.credentials.clear_pin(person, revoke=False)
        if old["member_id"] != new["member_id"]:
            store.rows.apply(person, {"member_id": None})

    def _update(self, person: int, old: Record, new: Record) -> None:
        store = self._store
        columns = {column: new[column] for column in _COLUMNS if column != "name"}
        # The office may not have heard yet of a use that was spent here.
        if old["uses_set"] == new["uses_set"] and None not in (old["uses_left"], new["uses_left"]):
            columns["uses_left"] = min(old["uses_left"], new["uses_left"])
        store.rows.change(person, columns, revoke=False)
        store.rows.change_groups(person, set(new["groups"]), revoke=False)
        if old["name"] != new["name"]:
            store.rows.apply(person, store.people.name_columns(person, new["name"]))
        if old["consent"] and new["consent"] not in (None, old["consent"]):
            store.faces.set_consent(person, Consent(*new["consent"]))
        self._give(person, new)

    def _give(self, person: int, record: Record) -> None:
        credentials = self._store.credentials
        for card in record["cards"]:
            credentials.add_card(person, card)
        if record["pin"] and not credentials.stored_pin(person):
            salt_name, _, digest = record["pin"]
            credentials.set_pin(person, {salt_name: bytes.fromhex(digest)})


def _pin_hash(record: Record) -> str | None:
    return record["pin"][2] if record["pin"] else None
