"""Adds what a backup has and a home lacks.

Whoever is in the home already stays as they are. Whoever is added gets the access that the journal
last knew them to have, so a restore undoes no revocation even after the database was lost.
"""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, BinaryIO, NamedTuple

from facelatch.store import Store
from facelatch.store.backup_file import BackupReader, unpack
from facelatch.store.faces import Look
from facelatch.store.manifest import Manifest, from_format_1
from facelatch.store.merge import SAME_AS, Merge
from facelatch.store.office import Office
from facelatch.store.person import Consent
from facelatch.store.records import Records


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
    #: Sentences about whatever cannot be restored as it was.
    clashes: list[str]


class Restored(NamedTuple):
    #: The names of those who were added.
    people: list[str]
    #: Sentences about whatever could not be restored as it was.
    notes: list[str]


class Restore:
    def __init__(self, store: Store, file: BinaryIO, passphrase: str) -> None:
        """Reads the whole file, and raises `BackupError` if any of it is cut off or damaged."""
        self._store = store
        self._reader = BackupReader(file, passphrase)
        self._with_looks: set[str] = set()
        #: The settings file, if the backup has one.
        self.settings: bytes | None = None
        for kind, first, *_ in map(unpack, self._reader.frames()):
            if kind == b"manifest":
                manifest = json.loads(first)
            elif kind == b"settings":
                self.settings = first
            elif kind == b"looks":
                self._with_looks.add(first.decode())
        self._manifest: Manifest = from_format_1(manifest) if self._reader.format == 1 else manifest
        #: The id of the bundle that the backup's templates belong to.
        self.bundle = self._manifest["bundle"]

    def parts(self, wanted: bytes) -> Iterator[list[bytes]]:
        """The frames of one kind."""
        frames = map(unpack, self._reader.frames())
        return (parts for kind, *parts in frames if kind == wanted)

    def looks(self) -> Iterator[tuple[str, list[Look]]]:
        for uid, *parts in self.parts(b"looks"):
            yield uid.decode(), list(map(Look, parts[::2], parts[1::2]))

    def is_from_here(self) -> bool:
        """Whether this very database made the backup."""
        return self._manifest["origin"] == self._store.log.chain.origin()

    def plan(self) -> RestorePlan:
        """The clashes are those of a restore that brings everyone back."""
        with self._store.rehearsal():
            merge = self._merge(self._manifest["people"].keys())

        def named(uids: list[str]) -> list[BackedUp]:
            return [BackedUp(uid, self._manifest["people"][uid]["name"]) for uid in uids]

        new, present, removed = map(named, (merge.new, merge.present, merge.removed))
        return RestorePlan(self._manifest["made"], new, present, removed, merge.notes)

    def wanted(self, bring_back: Set[str]) -> set[str]:
        """The uids of those whose faces `apply` would store."""
        with self._store.rehearsal():
            return set(self._merge(bring_back).faces)

    def apply(
        self, bring_back: Set[str], rebuilt: Mapping[str, Sequence[bytes]], actor: str
    ) -> Restored:
        """Call inside a transaction. `rebuilt` has templates by uid if the bundles differ."""
        store, is_from_here = self._store, self.is_from_here()
        merge = self._merge(bring_back)
        for uid, looks in self.looks():
            if uid in merge.faces:
                self._add_looks(uid, merge.faces[uid], looks, rebuilt)
        self._add_records(merge.notes)
        if not is_from_here:
            self._add_log()
        for uid in merge.added.keys() & merge.removed:
            store.log.record("brought_back", actor, merge.added[uid])
        store.log.record("backup_restored", actor, detail=f"People added: {len(merge.added)}")
        store.accept_loss()
        names = [store.rows.read(person)["name"] for person in merge.added.values()]
        return Restored(sorted(names, key=str.casefold), merge.notes)

    def _merge(self, bring_back: Set[str]) -> Merge:
        merge = Merge(self._store, self._manifest, self.is_from_here())
        merge.run(bring_back, self._with_looks)
        return merge

    def _add_looks(
        self, uid: str, person: int, looks: list[Look], rebuilt: Mapping[str, Sequence[bytes]]
    ) -> None:
        faces = self._store.faces
        bundle = faces.required().id
        if bundle != self.bundle:
            looks = list(map(Look, (look.crop for look in looks), rebuilt[uid]))
        faces.drop(person)
        consent = Consent(*self._manifest["people"][uid]["consent"])
        faces.add(person, looks, bundle, consent, self._manifest["faces"][uid])

    def _add_records(self, notes: list[str]) -> None:
        """A list's column meanings and an office's site, each only where the home has none."""
        store, site = self._store, self._manifest["site"]
        saved = {"list": self._manifest["list"], "site": site["records"] if site else {}}
        for kind, values in saved.items():
            records = Records(store.database, kind)
            if records.all():
                continue
            for key, value in values.items():
                records.set(key, value)
            if kind == "site" and site:
                store.office.set(Office(*site["office"]))
                if site["secret"]:
                    store.keys.adopt(values["secret"], bytes.fromhex(site["secret"]))
                    notes.append(
                        'This home is the office again. Run "facelatch site run" before its door: '
                        "the link learns from the doors what was revoked since the backup"
                    )

    def _add_log(self) -> None:
        store = self._store
        ids = {
            number: store.people.identity(store.journal.value(uid, SAME_AS) or uid)
            for uid, number in self._manifest["ids"].items()
        }

        def rows() -> Iterator[Sequence[Any]]:
            for [packed] in self.parts(b"log"):
                for time, event, reason, person, *rest in json.loads(zlib.decompress(packed)):
                    yield time, event, reason, ids.get(person), *rest

        store.log.merge(rows(), self._manifest["log_fault"])
