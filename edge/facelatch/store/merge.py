"""Merges a backup's people, groups and schedules into a home, and notes each clash."""

from collections.abc import Iterator, Set
from itertools import count

from facelatch.store import Store
from facelatch.store.grants import after_group_change
from facelatch.store.groups import Groups, Record, Schedules
from facelatch.store.journal import HOME, UNSAVED_LOG
from facelatch.store.journal_file import Change
from facelatch.store.later_backup import apply_later_backup
from facelatch.store.manifest import Manifest
from facelatch.store.merge_credentials import CredentialMerge
from facelatch.store.names import LONGEST_NAME
from facelatch.store.rows import RIGHTS
from facelatch.store.upgrade import AT_UPGRADE, as_at_upgrade

#: The journal's field for the uid that stands here for a backup's person, group or schedule.
SAME_AS = "same_as"

_Groups = dict[str, Record]


class Merge:
    """Run it once, inside a transaction. People are given by their uids in the backup."""

    def __init__(self, store: Store, manifest: Manifest, is_from_here: bool) -> None:
        self._store = store
        self._journal = store.journal
        self._manifest = manifest
        self._is_from_here = is_from_here
        self._newest_saved = max((Change(*row).stamp for row in manifest["journal"]), default=0)
        self.new: list[str] = []
        self.present: list[str] = []
        self.removed: list[str] = []
        #: The ids of those who were added, and of those whose faces are to be stored.
        self.added: dict[str, int] = {}
        self.faces: dict[str, int] = {}
        self.notes: list[str] = []

    def run(self, bring_back: Set[str], with_looks: Set[str]) -> None:
        store = self._store
        self.notes += apply_later_backup(store, self._manifest)
        if self._manifest["follows"]:
            self.notes.append(
                "The backup's door followed an office, and this one does not; remove that door at "
                "the office, invite it again, and join"
            )
        self._sort_people()
        # In order, so that everyone keeps their number on a new Pi.
        for uid in sorted(self._manifest["ids"], key=self._manifest["ids"].__getitem__):
            store.people.identity(self._uid_here(uid))
        self._adopt_journal()
        self._add_named(store.schedules, self._manifest["schedules"])
        groups = {
            uid: group | {"schedule": self._uid_here(group["schedule"], "schedule:")}
            for uid, group in self._manifest["groups"].items()
        }
        self._add_named(store.groups, groups)
        credentials = CredentialMerge(store, self._manifest, self.notes)
        known_groups = store.groups.records()
        for uid in (*self.new, *(uid for uid in self.removed if uid in bring_back)):
            self._add_person(uid, credentials, known_groups)
        credentials.note_unchecked_pins()
        self._choose_faces(with_looks)

    def _uid_here(self, uid: str, kind: str = "") -> str:
        return uid and (self._journal.value(kind + uid, SAME_AS) or uid)

    def _sort_people(self) -> None:
        store, people = self._store, self._manifest["people"]
        for uid, record in people.items():
            here, name = self._uid_here(uid), record["name"]
            if store.rows.present(here):
                self.present.append(uid)
            elif self._journal.value(here, "removed"):
                self.removed.append(uid)
            elif self._is_enrolled_again(uid, record):
                self.present.append(uid)
            elif store.revocations.erased(name, record["member_id"], other_than=here):
                self.removed.append(uid)
            else:
                self.new.append(uid)

    def _is_enrolled_again(self, uid: str, record: Record) -> bool:
        """Whether someone here has their name or member id, and so takes over their history."""
        rival = self._store.people.rival(record["name"], record["member_id"])
        if rival is None or (theirs := self._store.rows.uid(rival)) in self._manifest["ids"]:
            return False
        self._journal.write(uid, SAME_AS, theirs)
        self.notes.append(
            f"{record['name']} was left out, since {self._store.rows.read(rival)['name']} is "
            "enrolled here already; they keep what they have here, and gain their old log entries"
        )
        return True

    def _adopt_journal(self) -> None:
        """Learn what the backup knows of those who are not here, keeping our own revocations."""
        store, overtaken = self._store, set()
        for change in (Change(*values) for values in self._manifest["journal"]):
            ours = self._journal.find(*change.key)
            is_news = ours is None or ours.stamp < change.stamp
            if person := store.rows.present(change.subject):
                if is_news and change.revoked:
                    overtaken.add((store.rows.read(person)["name"], change.field == "removed"))
            elif is_news and self._may_adopt(change, ours):
                self._journal.adopt(change)
        for name, was_removed in sorted(overtaken):
            what = "was removed" if was_removed else "has less access"
            self.notes.append(f"{name} is enrolled here, but {what} in the backup; check them")

    def _may_adopt(self, change: Change, ours: Change | None) -> bool:
        kind, _, uid = change.subject.partition(":")
        if kind == HOME:
            return change.field == "pin_salt" and ours is None
        if kind in ("group", "schedule") and change.field == "record":
            table = self._store.groups if kind == "group" else self._store.schedules
            return change.value is None and uid not in table.records()
        return kind != UNSAVED_LOG and not (ours and ours.revoked and not change.revoked)

    def _add_named(self, table: Groups | Schedules, records: dict[str, Record]) -> None:
        here = table.records()
        for old_uid, record in records.items():
            name, uid = record["name"], self._uid_here(old_uid, f"{table.kind}:")
            change = self._journal.find(f"{table.kind}:{uid}", "record")
            if change and change.value is None:
                continue  # It has been removed since.
            # Uids from format 1 are only names, so another home may have the same ones.
            if uid in here and (change or self._is_from_here or uid != old_uid):
                if _differ(here[uid], record):
                    self.notes.append(f"The {table.kind} {name} differs here, and stays as it is")
                continue
            if (namesake := table.find(name)) is None:
                table.put(uid, record)
                continue
            if _differ(table.records()[namesake], record):
                # Sharing the one that is here could give the backup's people more hours.
                free = next(other for other in _other_names(name) if not table.find(other))
                namesake = f"{uid}+"
                table.put(namesake, record | {"name": free})
                self.notes.append(f"The {table.kind} {name} differs here; the backup's is {free}")
            if namesake != old_uid:
                self._journal.write(f"{table.kind}:{old_uid}", SAME_AS, namesake)

    def _add_person(self, old_uid: str, credentials: CredentialMerge, groups: _Groups) -> None:
        store, uid = self._store, self._uid_here(old_uid)
        if store.rows.present(uid):
            return
        saved = self._saved(old_uid)
        if saved != self._manifest["people"][old_uid]:
            self.notes.append(f"{saved['name']} was changed after the backup, and stays so")
        record = self._with_later_changes(uid, saved, groups)
        name = record["name"]
        if store.people.rival(name, record["member_id"]):
            if old_uid in self.removed:
                self.notes.append(f"{name} was left out, since someone here has that name or id")
                return
            free = next(other for other in _other_names(name) if not store.people.named(other))
            record |= {"name": free, "member_id": None}
            self.notes.append(f"Someone else here has the name or id of {name}, who is now {free}")
        self.added[old_uid] = store.roster.insert(uid, credentials.usable(uid, record))
        if old_uid in self.removed:
            store.people.lift_erasure(name, record["member_id"])

    def _saved(self, uid: str) -> Record:
        saved = self._manifest["people"][uid]
        summary = self._manifest["format"] == 1 and self._journal.value(uid, AT_UPGRADE)
        return as_at_upgrade(saved, summary) if summary else saved

    def _with_later_changes(self, uid: str, saved: Record, known_groups: _Groups) -> Record:
        record = dict(saved)
        groups = {self._uid_here(group, "group:") for group in saved["groups"]}
        for field, change in sorted(self._journal.about(uid).items(), key=lambda x: x[1].stamp):
            if field in RIGHTS:
                record[field] = change.value
            elif field.startswith("group:"):
                group = self._uid_here(field.removeprefix("group:"), "group:")
                groups = groups | {group} if change.value else groups - {group}
        if not self._has_changed_since(uid, "granted"):
            # A group may have gained its hours while they were missing from the database.
            for old_uid in saved["groups"]:
                if (group := self._uid_here(old_uid, "group:")) in groups & known_groups.keys():
                    new = known_groups[group]
                    old = self._manifest["groups"].get(old_uid, new)
                    record["granted"] = after_group_change(record["granted"], old, new)
        if record["suspended"] and not saved["suspended"]:
            self.notes.append(f"{record['name']} was suspended after the backup, and stays so")
        record["schedule"] = self._uid_here(record["schedule"], "schedule:")
        return record | {"groups": sorted(groups & known_groups.keys())}

    def _has_changed_since(self, uid: str, field: str) -> bool:
        change = self._journal.find(uid, field)
        return bool(change and change.stamp > self._newest_saved)

    def _choose_faces(self, with_looks: Set[str]) -> None:
        """Those of the people added, and of those here whose own cannot be decrypted."""
        store = self._store
        unreadable = set(store.faces.unreadable())
        for old_uid, enrolled in self._manifest["faces"].items():
            uid = self._uid_here(old_uid)
            person = store.rows.present(uid)
            if not person or not (old_uid in self.added or person in unreadable):
                continue
            name = store.rows.read(person)["name"]
            erased = self._journal.value(uid, "face") or 0
            if enrolled < erased or not self._saved(old_uid)["consent"]:
                self.notes.append(f"The face of {name} was erased after the backup, and stays so")
            elif old_uid not in with_looks:
                self.notes.append(f"The backup lacks the face of {name}; enrol it again")
            else:
                self.faces[old_uid] = person


def _differ(one: Record, other: Record) -> bool:
    return one | {"name": ""} != other | {"name": ""}


def _other_names(name: str) -> Iterator[str]:
    for number in count(1):
        yield f"{name[: LONGEST_NAME - 20]} (restored{f' {number}' * (number > 1)})"
