"""Everything that a door remembers. Imports neither NumPy nor OpenCV.

A `Store` may be shared between threads, and any number of processes may open one home. Reading
writes nothing and waits for nobody. Changes made here are not logged: `facelatch.api` does that.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import NamedTuple, Self

from facelatch.home import Home
from facelatch.store.credentials import PINS_LOST, Credentials
from facelatch.store.database import Database, StoreError
from facelatch.store.faces import Faces
from facelatch.store.groups import Groups, Schedules
from facelatch.store.journal import Journal
from facelatch.store.journal_file import JournalFile
from facelatch.store.keys import Keys
from facelatch.store.lockdown import StoredLockdown
from facelatch.store.log import Log
from facelatch.store.office import OfficeRecord
from facelatch.store.people import People
from facelatch.store.records import Records
from facelatch.store.replay import LOSS, replay
from facelatch.store.revocations import Revocations
from facelatch.store.roster import Roster
from facelatch.store.rows import PeopleRows
from facelatch.store.upgrade import finish_upgrade

__all__ = ["Revision", "Store", "StoreError"]


class Revision(NamedTuple):
    #: Rises with every change to the templates or the bundle, whichever process made it.
    faces: int


class _Rehearsed(Exception):
    pass


class Store:
    def __init__(self, home: Home, *, create: bool = False, patience: float = 30.0) -> None:
        """`create` makes a missing home. A write waits `patience` seconds for other writers."""
        if create:
            home.create()
        self.home = home
        self.database = database = Database(home, patience)
        self.keys = Keys(home, database)
        journal_file = JournalFile(home)
        self.journal = journal = Journal(database, journal_file)

        # What belongs to the people, and is the same at every door of a site.
        self.rows = rows = PeopleRows(database, journal)
        self.schedules = Schedules(database, journal)
        self.groups = Groups(database, journal, self.schedules)
        self.revocations = Revocations(journal, self.groups)
        self.faces = Faces(home, database, self.keys, journal, rows)
        self.credentials = Credentials(database, self.keys, journal, rows, self.revocations)
        self.people = People(self)
        self.roster = Roster(self)

        # What belongs to this door.
        self.log = Log(database, self.keys)
        self.office = OfficeRecord(database)
        self.lockdown = StoredLockdown(home, journal_file, database, journal)
        #: What the door must remember across restarts, such as its pauses.
        self.state = Records(database, "state")

        self._own = Records(database, "store")
        journal.replay = partial(replay, self)
        database.safeguard = journal
        self._opened = (database.inode(), self._own.get("id"))
        self.keys.finish_destroying()
        with suppress(StoreError):  # A full disk must not keep the door from starting.
            finish_upgrade(self)

    def transaction(self) -> AbstractContextManager[object]:
        """All that this thread changes inside the block is saved together, or not at all."""
        return self.database.writing()

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """A transaction that is always undone, to find out whether it would work."""
        with suppress(_Rehearsed), self.database.writing():
            yield
            raise _Rehearsed

    def snapshot(self) -> AbstractContextManager[object]:
        """All that this thread reads inside the block is from one moment."""
        return self.database.reading()

    def record(
        self, event: str, actor: str, person: int | None = None, detail: str | None = None
    ) -> None:
        """Log an admin's action. On a full disk, the journal keeps the entry meanwhile."""
        with self.database.repeatable():
            self.log.record(event, actor, person, detail)
            self.journal.stamp()
            uid = person and self.rows.uid(person)
            self.database.transaction.log.append((time.time(), event, actor, uid, detail))

    def revision(self) -> Revision:
        """Cheap enough to poll many times a second."""
        return Revision(*self.database.rows("SELECT faces FROM revision")[0])

    def replaced(self) -> bool:
        """Whether the database is no longer the one that was opened. Ids differ in another."""
        inode, database_id = self._opened
        return self.database.inode() != inode or self._own.get("id") != database_id

    def trouble(self) -> str | None:
        """Why the store is not whole, if it is not. Cheap enough to poll."""
        if self.journal.has_unsaved():
            return "Changes are in force, but the database cannot save them; make room on the disk"
        if loss := self._own.get(LOSS):
            return f'{loss}; restore a backup, or run "facelatch restore --accept-loss"'
        return PINS_LOST if self.credentials.lost_salts() else None

    def has_lost_changes(self) -> bool:
        """Whether the database was lost or rolled back, and no admin has yet seen to that."""
        return bool(self._own.get(LOSS))

    def accept_loss(self) -> bool:
        """End the alarm about a lost or rolled-back database. False if there was none."""
        return self._own.delete(LOSS)

    def destroy_unused_keys(self) -> None:
        """Destroy the keys that a lost database left behind. Call it inside a transaction."""
        if self.has_lost_changes():  # That database may yet be put back.
            return
        needed = {*self.faces.key_names(), *self.credentials.salt_names()}
        needed |= {self.log.chain.origin() or "", Records(self.database, "site").get("secret", "")}
        with self.database.repeatable():
            self.keys.destroy_all_but(needed)

    def check(self) -> list[str]:
        """What is damaged, in words. It reads everything, so it takes a while."""
        faults = [row[0] for row in self.database.rows("PRAGMA quick_check(5)") if row[0] != "ok"]
        if faults:
            return [f"{self.home.database} is damaged: {fault}" for fault in faults]
        faults = [
            f"The face of {self.people.get(person).name} cannot be read; "
            "restore a backup, or enrol it with --replace"
            for person in self.faces.unreadable()
        ]
        return [*filter(None, [self.trouble()]), *faults]

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
