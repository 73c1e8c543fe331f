"""The people of a door, and when and how each may enter."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Unpack

from facelatch.errors import FacelatchError, Refusal
from facelatch.reasons import Reason
from facelatch.store.cards import parse_card
from facelatch.store.database import NotFound
from facelatch.store.grants import Grant, Grants, after_group_change
from facelatch.store.names import clean_name, folded, not_found
from facelatch.store.person import Access, Consent, Person, check_limits, parse_ways
from facelatch.store.revocations import name_fields
from facelatch.store.rows import DETAILS, JOURNALED
from facelatch.store.search_text import searchable

if TYPE_CHECKING:
    from facelatch.store import Store

_FIELDS = {
    **{column: column for column in ("uid", "version", *DETAILS, *JOURNALED)},
    "id": "p.id",
    "groups": '(SELECT json_group_array("group") FROM members WHERE person = p.id)',
    "has_pin": "EXISTS (SELECT 1 FROM pins WHERE person = p.id)",
    "cards": "(SELECT group_concat(card) FROM cards WHERE person = p.id)",
    "looks": "(SELECT count(*) FROM looks WHERE person = p.id AND learnt IS NULL)",
    "learnt_looks": "(SELECT count(learnt) FROM looks WHERE person = p.id)",
    **{column: column for column in ("consent_time", "consent_by", "consent_note")},
}
_SELECT = (
    f"SELECT {', '.join(_FIELDS.values())} FROM people p JOIN identities USING (id) "
    "LEFT JOIN faces ON faces.person = p.id WHERE {} ORDER BY folded, p.id"
)
_SWITCHES = ("guest", "pin_alone", "skip_challenge", "keyholder")
_AS_STORED = (
    "id", "uid", "version", "name", "created", "member_id", "granted", "valid_from", "valid_until",
    "uses_left", "unlock_seconds", "answer_seconds", "looks", "learnt_looks",
)  # fmt: skip
_SUSPENSIONS: dict[Literal["admin", "list", "door"], str] = {
    "admin": "suspended",
    "list": "lapsed",
    "door": "barred",
}


class People:
    """With `revoke` off, as for a membership list's changes, an import may undo a limit."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database
        self._journal = store.journal
        self._rows = store.rows

    def all(self, search: str = "", group: str | None = None) -> list[Person]:
        """In order of name. `search` is part of a name, or a member id or a card's number."""
        with self._database.reading():
            if not search.strip() and group is None:
                return self._select("1")
            wanted = self._matching(search)
            if group is not None:
                wanted &= set(self._store.groups.members(group))
            return self._select("p.id IN (SELECT value FROM json_each(?))", json.dumps([*wanted]))

    def named(self, name: str) -> list[Person]:
        return self._select("folded = ?", folded(name))

    def by_member_id(self, member_id: str) -> Person | None:
        return next(iter(self._select("member_id = ?", _member_id(member_id))), None)

    def find(self, who: int | str) -> Person | None:
        """By id, by name in any letter case, or as "#" and a member id. Raises for namesakes."""
        if isinstance(who, int):
            return next(iter(self._select("p.id = ?", who)), None) if 0 < who < 2**63 else None
        found = self.named(who)
        if len(found) > 1:
            choices = " or ".join(f'"#{person.member_id}"' for person in found[:5])
            raise FacelatchError(
                f"{len(found)} people are named {found[0].name}; give the member id, as {choices}"
            )
        if not found and who.startswith("#"):
            return self.by_member_id(who[1:])
        return found[0] if found else None

    def get(self, who: int | str) -> Person:
        """Like `find`, but raises `NotFound`."""
        if person := self.find(who):
            return person
        if isinstance(who, str):
            names = self._database.rows("SELECT name FROM people")
            raise not_found("person", who, (row[0] for row in names))
        raise NotFound("That person is not enrolled")

    def without_unreadable(self, people: Iterable[Person]) -> list[Person]:
        """Each as the door finds them: without a PIN or face whose key is missing or damaged."""
        with self._database.reading():
            lost_salts = self._store.credentials.lost_salts()
            salts = dict(self._database.rows("SELECT person, salt FROM pins") if lost_salts else ())
            face_keys = dict(self._database.rows("SELECT person, key FROM faces"))
        found = []
        for person in people:
            lost: dict[str, Any] = {}
            if salts.get(person.id) in lost_salts:
                lost["has_pin"] = False
            if person.id in face_keys and not self._store.keys.find(face_keys[person.id]):
                lost["looks"] = 0
            found.append(replace(person, **lost) if lost else person)
        return found

    def versions(self) -> dict[str, int]:
        """Everyone's version, by uid."""
        return dict(
            self._database.rows("SELECT uid, version FROM people JOIN identities USING (id)")
        )

    def grants(self) -> Grants:
        with self._database.reading():
            return Grants(self._store.groups.records(), self._store.schedules.records())

    def rival(self, name: str, member_id: str | None, keeper: int | None = None) -> int | None:
        """Whoever, other than `keeper`, could not be told from someone of this name and id."""
        found: int | None = self._database.value(
            "SELECT id FROM people WHERE id IS NOT ?3 AND (member_id = ?2 OR "
            "(folded = ?1 AND (member_id IS NULL OR ?2 IS NULL))) ORDER BY member_id IS ?2 DESC",
            (folded(name), member_id, keeper),
        )
        return found

    def add(self, name: str, *, revoke: bool = True, **access: Unpack[Access]) -> int:
        """Add someone with no way in as yet, and return their id.

        Unless `access` gives them hours or doors, they are granted every door at any time.
        """
        with self._database.writing():
            name, member_id = clean_name(name), _member_id(access.get("member_id"))
            self._check_free(name, member_id, None)
            person = self.insert(os.urandom(16).hex(), name, time.time())
            if access:
                columns, groups = self._worked_out(person, access)
                self._rows.apply(person, columns)
                for group in groups:
                    self._rows.apply_group(person, group, True)
            if revoke:
                self.lift_erasure(name, member_id)
        return person

    def insert(self, uid: str, name: str, created: float) -> int:
        """Add a row without any check. Call it inside a transaction."""
        person = self.identity(uid)
        self._database.change(
            "INSERT INTO people (id, name, folded, name_seal, created, version) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (person, *self.name_columns(person, name).values(), created, self._journal.stamp()),
        )
        return person

    def name_columns(self, person: int, name: str) -> dict[str, object]:
        seal = self._store.log.chain.seal_name(person, name)
        return {"name": name, "folded": folded(name), "name_seal": seal}

    def rename(self, person: int, name: str) -> None:
        with self._database.writing():
            name = clean_name(name)
            self._check_free(name, self._rows.read(person)["member_id"], person)
            self._rows.apply(person, self.name_columns(person, name))

    def set_access(self, person: int, *, revoke: bool = True, **access: Unpack[Access]) -> None:
        with self._database.writing():
            columns, groups = self._worked_out(person, access)
            if access.get("suspended") is False and revoke:  # An admin overrules the list.
                columns["lapsed"] = False
            if access.get("valid_until", 0) is None and "guest" not in access:
                columns["guest"] = False  # Whoever has no end is no longer on a pass.
            self._rows.change(person, columns, revoke)
            self._rows.change_groups(person, groups, revoke)

    def set_lapsed(self, person: int, on: bool) -> None:
        """The membership list's suspension, which is apart from an admin's."""
        with self._database.writing():
            self._rows.change(person, {"lapsed": on}, revoke=False)

    def set_barred(self, person: int, on: bool) -> None:
        """A suspension at this door alone."""
        with self._database.writing():
            self._rows.change(person, {"barred": on}, revoke=True)

    def set_listed(self, person: int, listed: dict[str, Any] | None) -> None:
        with self._database.writing():
            text = None if listed is None else json.dumps(listed, sort_keys=True)
            self._rows.change(person, {"listed": text}, revoke=False)

    def spend_use(self, person: int) -> bool:
        """Count one entry against a pass, on the disk. False if it had none left."""
        with self._database.writing():
            query = "SELECT uses_left FROM people WHERE id = ?"
            if not (rows := self._database.rows(query, (person,))) or rows[0][0] == 0:
                return False
            if rows[0][0] is not None:
                self._rows.change(person, {"uses_left": rows[0][0] - 1}, revoke=True)
                self.link_name(person)
        return True

    def set_group(
        self, name: str, schedule: str | None, doors: Iterable[str] | None, any_time: bool
    ) -> None:
        """Make or change a group, and settle what that means for its members."""
        groups = self._store.groups
        with self._database.writing():
            old = groups.records().get(groups.find(name) or "")
            groups.set(name, schedule, doors, any_time)
            new = groups.records()[groups.id_of(name)]
            for person in groups.members(name):
                granted = after_group_change(self._rows.read(person)["granted"], old or new, new)
                self._rows.change(person, {"granted": granted}, revoke=True)
                self.link_name(person)

    def remove(self, person: int, revoke: bool = True) -> None:
        """Erase all but their id, and destroy their key."""
        with self._database.repeatable():
            self._journal.write(self._rows.uid(person), "removed", True, revoke)
            if revoke:
                self._store.credentials.revoke_with_holder(person)
                self.link_name(person)
            self.drop(person)

    def drop(self, person: int) -> None:
        """Like `remove`, for what the journal has already."""
        self._store.faces.drop(person)
        self._database.change("DELETE FROM people WHERE id = ?", (person,))
        self._database.after_commit(self._database.scrub)

    def link_name(self, person: int) -> None:
        """Let an import find the revocations against someone even once their row is gone."""
        # The list may still have the name that they had before an admin changed it.
        query = (
            "SELECT uid, name, json_extract(listed, '$.name'), member_id "
            "FROM people JOIN identities USING (id) WHERE id = ?"
        )
        with self._database.repeatable():
            for uid, *names, member_id in self._database.rows(query, (person,)):
                self._store.revocations.link_name(uid, filter(None, names), member_id)

    def lift_erasure(self, name: str, member_id: str | None) -> None:
        """Record that an admin has knowingly added someone again."""
        self._store.revocations.lift(name_fields(name, member_id))

    def identity(self, uid: str) -> int:
        """The id that goes with `uid` in this home; a new one if it has never been here."""
        query = "SELECT id FROM identities WHERE uid = ?"
        with self._database.writing():
            if self._database.value(query, (uid,)) is None:
                self._store.log.chain.begin()
                self._database.change("INSERT INTO identities (uid) VALUES (?)", (uid,))
            return int(self._database.value(query, (uid,)))

    def removed(self) -> dict[str, int]:
        """The id of everyone who has been removed from this database, by uid."""
        query = "SELECT uid, id FROM identities WHERE id NOT IN (SELECT id FROM people)"
        return dict(self._database.rows(query))

    def _check_free(self, name: str, member_id: str | None, keeper: int | None) -> None:
        if (rival := self.rival(name, member_id, keeper)) is None:
            return
        other = self._rows.read(rival)
        if member_id and other["member_id"] == member_id:
            raise Refusal(Reason.NAME_TAKEN, f"Member id {member_id} belongs to {other['name']}")
        raise Refusal(Reason.NAME_TAKEN, f"{other['name']} is already enrolled")

    def _worked_out(self, person: int, access: Access) -> tuple[dict[str, Any], frozenset[str]]:
        """The columns that `access` sets, and the uids of their groups afterwards."""
        if unknown := access.keys() - Access.__optional_keys__:
            raise TypeError(f"Not part of a person's access: {', '.join(sorted(unknown))}")
        before = self._rows.read(person)
        columns: dict[str, Any] = {key: value for key, value in access.items() if key in before}
        check_limits(before | columns)
        if (entry := access.get("entry")) is not None:
            columns["entry"] = ",".join(parse_ways(entry))
        if "member_id" in access:
            columns["member_id"] = _member_id(access["member_id"])
            self._check_free(before["name"], columns["member_id"], person)
        if columns.get("uses_left", before["uses_left"]) != before["uses_left"]:
            columns["uses_set"] = self._journal.stamp()
        old = new = Grant(before["granted"], before["schedule"], self._rows.groups(person))
        if access.keys() & {"schedule", "groups", "any_time", "group_hours"}:
            if "schedule" in access:
                name = access["schedule"]
                uid = None if name is None else self._store.schedules.id_of(name)
                new = new._replace(schedule=uid)
            if "groups" in access:
                new = new._replace(
                    groups=frozenset(map(self._store.groups.id_of, access["groups"]))
                )
            asked = access.get("any_time"), access.get("group_hours")
            new = self.grants().after_change(old, new, *asked)
            columns |= {"granted": new.granted, "schedule": new.schedule}
        return columns, new.groups

    def _matching(self, search: str) -> set[int]:
        text = searchable(search)
        rows = self._database.rows("SELECT id, name, member_id FROM people")
        found = {
            person
            for person, name, member_id in rows
            if text in searchable(name) or (member_id and searchable(member_id) == text.lstrip("#"))
        }
        cards = [text]  # The part after the facility code is often all that is printed.
        with suppress(FacelatchError):
            cards.append(parse_card(search))
        query = "SELECT person FROM cards WHERE ? IN (card, substr(card, instr(card, ':') + 1))"
        return found | {row[0] for card in cards for row in self._database.rows(query, (card,))}

    def _select(self, condition: str, *values: object) -> list[Person]:
        with self._database.reading():
            if not (rows := self._database.rows(_SELECT.format(condition), values)):
                return []
            grants, door = self.grants(), self._store.office.get().door
        return [_person(row, grants, door) for row in rows]


def _person(values: Sequence[Any], grants: Grants, door: str | None) -> Person:
    row = dict(zip(_FIELDS, values, strict=True))
    grant = Grant(row["granted"], row["schedule"], frozenset(json.loads(row["groups"])))
    hours, schedule = grants.hours(grant, door), grants.schedules.get(row["schedule"])
    suspended_by = tuple(by for by, column in _SUSPENSIONS.items() if row[column])
    consent = Consent(row["consent_time"], row["consent_by"], row["consent_note"])
    groups = (grants.groups[uid]["name"] for uid in grant.groups if uid in grants.groups)
    plain: dict[str, Any] = {column: row[column] for column in _AS_STORED}
    plain |= {column: bool(row[column]) for column in (*_SWITCHES, "has_pin")}
    return Person(
        **plain,
        listed=row["listed"] and json.loads(row["listed"]),
        entry=row["entry"] and tuple(row["entry"].split(",")),
        schedule=schedule["name"] if schedule else None,
        groups=tuple(sorted(groups)),
        doors=grants.doors(grant),
        hours=hours.weekly,
        dated_hours=hours.dated,
        suspended=bool(suspended_by),
        suspended_by=suspended_by,
        cards=tuple(sorted(row["cards"].split(","))) if row["cards"] else (),
        consent=None if consent.time is None else consent,
    )


def _member_id(text: str | None) -> str | None:
    """A member id as it is stored; None for a blank."""
    if text is None or not text.strip():
        return None
    try:
        return clean_name(text)
    except FacelatchError as error:
        raise FacelatchError(str(error).replace("name", "member id", 1)) from None
