"""Adds what a backup has and a home lacks.

Whoever is in the home already stays as they are, so a restore never undoes a suspension, brings
back a lost card or drops someone who was enrolled since.
"""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, BinaryIO, NamedTuple

from facelatch.core.rights import Window
from facelatch.errors import Refusal
from facelatch.store import Store
from facelatch.store.backup_file import BackupReader, unpack
from facelatch.store.faces import Look
from facelatch.store.person import Consent


class BackedUp(NamedTuple):
    uid: str
    name: str


class RestorePlan(NamedTuple):
    #: When the backup was made.
    made: float
    new: list[BackedUp]
    present: list[BackedUp]
    #: Removed from this home. They come back only if asked for.
    removed: list[BackedUp]


class Restored(NamedTuple):
    #: The names of those who were added.
    people: list[str]
    #: Sentences about whatever could not be restored as it was.
    notes: list[str]


class Restore:
    def __init__(self, store: Store, file: BinaryIO, passphrase: str) -> None:
        self._store = store
        self._reader = BackupReader(file, passphrase)
        self._manifest = json.loads(next(self.parts(b"manifest"))[0])
        self._people = {person["uid"]: person for person in self._manifest["people"]}
        self._notes: list[str] = []
        #: The id of the bundle that the backup's templates belong to.
        self.bundle: str | None = self._manifest["bundle"]

    def parts(self, wanted: bytes) -> Iterator[list[bytes]]:
        """The frames of one kind."""
        frames = map(unpack, self._reader.frames())
        return (parts for kind, *parts in frames if kind == wanted)

    def looks(self) -> Iterator[tuple[str, list[Look]]]:
        for uid, *parts in self.parts(b"looks"):
            yield uid.decode(), list(map(Look, parts[::2], parts[1::2]))

    def plan(self) -> RestorePlan:
        with self._store.snapshot():
            here = {person.uid for person in self._store.people.all()}
            removed = self._store.people.removed()
        plan = RestorePlan(self._manifest["made"], [], [], [])
        for uid, person in self._people.items():
            place = plan.present if uid in here else plan.removed if uid in removed else plan.new
            place.append(BackedUp(uid, person["name"]))
        return plan

    def wanted(self, bring_back: Set[str]) -> set[str]:
        """The uids of those whom `apply` would add, or give back a face whose key was lost."""
        plan = self.plan()
        lost = {self._store.people.get(person).uid for person in self._store.faces.unreadable()}
        returning = {uid for uid, _ in plan.removed} & bring_back
        return {uid for uid, _ in plan.new} | returning | (lost & self._people.keys())

    def apply(
        self, bring_back: Set[str], rebuilt: Mapping[str, Sequence[bytes]], actor: str
    ) -> Restored:
        """Call inside a transaction. `rebuilt` has templates by uid if the bundles differ."""
        store, wanted = self._store, self.wanted(bring_back)
        returning = store.people.removed().keys() & bring_back
        uids = {person["id"]: uid for uid, person in self._people.items()}
        uids |= {number: uid for uid, number in self._manifest["removed"].items()}
        # In order, so that everyone keeps their number on a new Pi.
        ids = {uid: store.people.identity(uid) for _, uid in sorted(uids.items())}
        self._add_schedules_and_groups()
        added = [uid for uid in self._people if uid in wanted and self._add_person(uid, ids[uid])]
        for uid, looks in self.looks():
            if uid in wanted and store.people.find(ids[uid]):
                self._add_looks(uid, ids[uid], looks, rebuilt)
        if self._manifest["origin"] != store.log.chain.origin():
            self._add_log({number: ids[uid] for number, uid in uids.items()})
        for uid in self._manifest["removed"]:
            if person := store.people.find(ids[uid]):
                self._notes.append(f"{person.name} is enrolled here, but was removed in the backup")
        for uid in returning & set(added):
            store.log.record("brought_back", actor, ids[uid])
        store.log.record("backup_restored", actor, detail=f"People added: {len(added)}")
        return Restored([self._people[uid]["name"] for uid in added], self._notes)

    def _add_schedules_and_groups(self) -> None:
        schedules, groups = self._store.schedules, self._store.groups
        hours = {schedule.id: schedule.windows for schedule in schedules.all()}
        for name, stored in self._manifest["schedules"].items():
            windows = tuple(Window(*window) for window in stored)
            if (found := schedules.find(name)) is None:
                schedules.set(name, windows)
            elif hours[found] != windows:
                self._notes.append(f"The schedule {name} differs here, and was left as it is")
        limits = {group.id: group.schedule for group in groups.all()}
        for name, schedule in self._manifest["groups"].items():
            if (found := groups.find(name)) is None:
                groups.set(name, schedule)
            elif limits[found] != schedule:
                self._notes.append(f"The group {name} differs here, and was left as it is")

    def _add_person(self, uid: str, person: int) -> bool:
        store, record = self._store, self._people[uid]
        name = record["name"]
        if store.people.find(person):
            return False
        if store.people.find(name):
            self._notes.append(f"{name} was left out, since someone here has that name")
            return False
        store.people.add(name, uid=uid, created=record["created"])
        store.people.set_access(person, **record["access"])
        for card in record["cards"]:
            try:
                store.credentials.add_card(person, card)
            except Refusal as refusal:
                self._notes.append(f"{refusal} now, so {name} did not get it back")
        if record["pin"]:
            salt, digest = map(bytes.fromhex, record["pin"])
            try:
                store.credentials.set_pin(person, {store.credentials.adopt_salt(salt): digest})
            except Refusal:
                self._notes.append(f"{name} needs a new PIN")
        return True

    def _add_looks(
        self, uid: str, person: int, looks: list[Look], rebuilt: Mapping[str, Sequence[bytes]]
    ) -> None:
        faces = self._store.faces
        bundle = faces.required().id
        if bundle != self.bundle:
            looks = list(map(Look, (look.crop for look in looks), rebuilt[uid]))
        faces.erase(person)
        faces.add(person, looks, bundle, Consent(*self._people[uid]["consent"]))

    def _add_log(self, ids: Mapping[int, int]) -> None:
        def rows() -> Iterator[Sequence[Any]]:
            for [packed] in self.parts(b"log"):
                for time, event, reason, person, *rest in json.loads(zlib.decompress(packed)):
                    yield time, event, reason, ids.get(person), *rest

        self._store.log.merge(rows(), self._manifest["log_fault"])
