"""Enrolment crops and their templates, encrypted with a key for each person."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facelatch.home import Home
from facelatch.store.database import Database, StoreError
from facelatch.store.journal import Journal
from facelatch.store.keys import Cipher, KeyLost, Keys
from facelatch.store.names import printable
from facelatch.store.person import Consent
from facelatch.store.records import Records
from facelatch.store.rows import PeopleRows


class Look(NamedTuple):
    """One view of a face, as `View.to_bytes` and `Template.to_bytes` give it."""

    crop: bytes
    template: bytes


class LearntLook(NamedTuple):
    """A view that this door has added from a visit. It stays at this door."""

    id: int
    time: float
    crop: bytes


class Installed(NamedTuple):
    """The bundle that the templates belong to."""

    id: str
    path: Path
    #: The embedding variant that ran fastest here; None for the classic profile.
    variant: str | None


class BundleChanged(StoreError):
    def __init__(self) -> None:
        super().__init__("Another bundle was installed meanwhile; try again")


class Faces:
    def __init__(
        self, home: Home, database: Database, keys: Keys, journal: Journal, rows: PeopleRows
    ) -> None:
        self._journal = journal
        self._rows = rows
        self._home = home
        self._database = database
        self._keys = keys
        self._own = Records(database, "store")

    def installed(self) -> Installed | None:
        record = self._own.get("bundle")
        return record and Installed(record["id"], self.bundle_path(record["id"]), record["variant"])

    def required(self) -> Installed:
        """Like `installed`, but raises `StoreError` if there is none."""
        if installed := self.installed():
            return installed
        raise StoreError('No bundle is installed; run "facelatch models install BUNDLE"')

    def bundle_path(self, bundle: str) -> Path:
        return self._home.bundles / f"{bundle}.bundle"

    def count(self) -> int:
        """How many people have a face stored."""
        return int(self._database.value("SELECT count(*) FROM faces"))

    def templates(self, bundle: str) -> Iterator[tuple[int, list[bytes]]]:
        """Each person's id and enrolled templates."""
        return ((person, enrolled) for person, enrolled, _ in self.all_templates(bundle))

    def all_templates(self, bundle: str) -> Iterator[tuple[int, list[bytes], list[bytes]]]:
        """Each person's id, enrolled templates and learnt ones. A lost key leaves someone out."""
        last = 0
        while True:
            with self._database.reading():
                self._require(bundle)
                query = "SELECT person FROM faces WHERE person > ? ORDER BY person LIMIT 100"
                people = [row[0] for row in self._database.rows(query, (last,))]
                batch = []
                for person in people:
                    with suppress(KeyLost):
                        batch.append((person, *self._templates(person, bundle)))
            yield from (theirs for theirs in batch if theirs[1])
            if not people:
                return
            last = people[-1]

    def looks(self, person: int) -> list[Look]:
        """The enrolled ones, oldest first. Raises `KeyLost`."""
        with self._database.reading():
            if not (installed := self.installed()) or not self._key(person):
                return []
            learnt = self._learnt_times(person)
            crops = [crop for look, crop in self.crops(person).items() if look not in learnt]
            templates, _ = self._templates(person, installed.id)
            return [Look(*pair) for pair in zip(crops, templates, strict=True)]

    def learnt(self, person: int) -> list[LearntLook]:
        """Oldest first. Raises `KeyLost`."""
        with self._database.reading():
            times = self._learnt_times(person)
            crops = self.crops(person) if times else {}
        return [LearntLook(look, moment, crops[look]) for look, moment in times.items()]

    def crops(self, person: int) -> dict[int, bytes]:
        """Enrolled and learnt ones, by look id, oldest first. Raises `KeyLost`."""
        with self._database.reading():
            query = "SELECT id, crop FROM looks WHERE person = ? ORDER BY id"
            if not (rows := self._database.rows(query, (person,))):
                return {}
            try:
                cipher = self._cipher(person)
                return {look: cipher.open(crop, f"crop {person}") for look, crop in rows}
            except KeyLost as error:
                name = self._database.value("SELECT name FROM people WHERE id = ?", (person,))
                raise KeyLost(
                    f"The face of {name} cannot be decrypted; restore a backup, or enrol them "
                    "with --replace"
                ) from error

    def unreadable(self) -> list[int]:
        """The people whose faces are stored but cannot be decrypted."""
        lost = []
        for (person,) in self._database.rows("SELECT person FROM faces"):
            try:
                self.looks(person)
            except KeyLost:
                if self._key(person):
                    lost.append(person)
        return lost

    def add(
        self,
        person: int,
        looks: Sequence[Look],
        bundle: str,
        consent: Consent,
        enrolled: int | None = None,
    ) -> None:
        """Store more looks, whose templates `bundle` made. A restore gives the stamp `enrolled`."""
        with self._database.writing():
            self._require(bundle)
            if not self._key(person):
                stamp = self._journal.stamp() if enrolled is None else enrolled
                row = (person, self._keys.create(), stamp)
                self._database.change("INSERT INTO faces VALUES (?, ?, 0, '', '', ?)", row)
            erasure = self._journal.find(self._rows.uid(person), "face")
            if erasure and erasure.revoked:
                self._journal.write(*erasure.key, erasure.value)
            self.set_consent(person, consent)
            for look in looks:
                self._insert(person, look, bundle, None)

    def learn(self, person: int, look: Look, bundle: str, most: int) -> bool:
        """Add a learnt look, and keep the latest `most`. False if their face has been erased."""
        with self._database.writing():
            self._require(bundle)
            if not self._key(person):
                return False
            self._insert(person, look, bundle, time.time())
            self._database.change(
                "DELETE FROM looks WHERE id IN (SELECT id FROM looks WHERE person = ? "
                "AND learnt IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (person, most),
            )
        return True

    def forget_learnt(self, person: int, look: int | None = None) -> int:
        """Delete one learnt look, or all of theirs. Returns how many there were."""
        with self._database.repeatable():
            self._journal.write(self._rows.uid(person), "learnt", None)
            return self.drop_learnt(person, look)

    def drop_learnt(self, person: int, look: int | None = None) -> int:
        """Like `forget_learnt`, for what the journal has already."""
        self._database.after_commit(self._database.scrub)
        return self._database.change(
            "DELETE FROM looks WHERE person = ? AND learnt IS NOT NULL AND id = coalesce(?, id)",
            (person, look),
        )

    def enrolled(self, person: int) -> int | None:
        """The stamp of their enrolment. A face from before its owner's last erasure is void."""
        query = "SELECT enrolled FROM faces WHERE person = ?"
        stamp: int | None = self._database.value(query, (person,))
        return stamp

    def set_consent(self, person: int, consent: Consent) -> None:
        statement = (
            "UPDATE faces SET consent_time = ?, consent_by = ?, consent_note = ? WHERE person = ?"
        )
        with self._database.writing():
            values = (consent.time, printable(consent.by), printable(consent.note), person)
            self._database.change(statement, values)
            self._rows.touch(person)

    def erase(self, person: int, revoke: bool = True) -> None:
        """Delete their looks and destroy their key. No restore brings that face back."""
        with self._database.repeatable():
            self._journal.write(self._rows.uid(person), "face", self._journal.stamp(), revoke)
            self._rows.touch(person)
            self.drop(person)

    def drop(self, person: int) -> None:
        """Like `erase`, but leaves the journal as it is. Call it inside a transaction."""
        if key := self._key(person):
            self._database.change("DELETE FROM faces WHERE person = ?", (person,))
            self._keys.destroy(key)

    def key_names(self) -> set[str]:
        return {row[0] for row in self._database.rows("SELECT key FROM faces")}

    def lacking(self, bundle: str) -> list[int]:
        """The people with a look that has no template for `bundle` yet."""
        query = (
            "SELECT DISTINCT person FROM looks WHERE NOT EXISTS "
            "(SELECT 1 FROM templates WHERE look = id AND bundle = ?)"
        )
        return [row[0] for row in self._database.rows(query, (bundle,))]

    def stage(self, person: int, bundle: str, templates: Iterable[tuple[int, bytes]]) -> None:
        """Save templates by look id. Until `switch`, those of a new bundle have no effect."""
        with self._database.writing():
            if not self._key(person):  # Removed while the templates were being made.
                return
            cipher = self._cipher(person)
            for look, template in templates:
                self._database.change(
                    "INSERT OR REPLACE INTO templates SELECT id, ?, ? FROM looks WHERE id = ?",
                    (bundle, cipher.seal(template, f"template {person} {bundle}"), look),
                )

    def switch(self, bundle: str, variant: str | None) -> None:
        """Make `bundle` the installed one, and drop every other's templates."""
        with self._database.writing():
            if self.lacking(bundle):
                raise StoreError("Not every template has been rebuilt; install the bundle again")
            self._own.set("bundle", {"id": bundle, "variant": variant})
            self._database.change("UPDATE revision SET faces = faces + 1")
            self.drop_staged()

    def drop_staged(self) -> None:
        installed = self.installed()
        statement = "DELETE FROM templates WHERE bundle IS NOT ?"
        self._database.change(statement, (installed and installed.id,))

    def _insert(self, person: int, look: Look, bundle: str, learnt: float | None) -> None:
        crop = self._cipher(person).seal(look.crop, f"crop {person}")
        statement = "INSERT INTO looks (person, crop, learnt) VALUES (?, ?, ?)"
        self._database.change(statement, (person, crop, learnt))
        look_id = self._database.value("SELECT last_insert_rowid()")
        self.stage(person, bundle, [(look_id, look.template)])

    def _learnt_times(self, person: int) -> dict[int, float]:
        query = "SELECT id, learnt FROM looks WHERE person = ? AND learnt IS NOT NULL ORDER BY id"
        return dict(self._database.rows(query, (person,)))

    def _templates(self, person: int, bundle: str) -> tuple[list[bytes], list[bytes]]:
        """The enrolled ones and the learnt ones."""
        rows = self._database.rows(
            "SELECT template, learnt FROM looks JOIN templates ON look = id "
            "WHERE person = ? AND bundle = ? ORDER BY id",
            (person, bundle),
        )
        cipher = self._cipher(person)
        enrolled: list[bytes] = []
        learnt: list[bytes] = []
        for sealed, learnt_at in rows:
            kind = enrolled if learnt_at is None else learnt
            kind.append(cipher.open(sealed, f"template {person} {bundle}"))
        return enrolled, learnt

    def _require(self, bundle: str) -> None:
        if not (installed := self.installed()) or installed.id != bundle:
            raise BundleChanged

    def _key(self, person: int) -> str:
        return str(self._database.value("SELECT key FROM faces WHERE person = ?", (person,)) or "")

    def _cipher(self, person: int) -> Cipher:
        return Cipher(self._keys.read(self._key(person)))
