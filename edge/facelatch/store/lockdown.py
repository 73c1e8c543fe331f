"""Whether the door is in lockdown. It is kept in the journal, so it outlives the database."""

from contextlib import suppress

from facelatch.home import Home
from facelatch.store.database import Database, StoreError
from facelatch.store.journal import LOCKDOWN, Journal
from facelatch.store.journal_file import Change, JournalFile, stamp_after


class Lockdown:
    """Needs only the journal's file, so it works where the database will not open."""

    def __init__(self, home: Home, file: JournalFile | None = None) -> None:
        self._file = file or JournalFile(home)

    def get(self) -> bool:
        change = self._latest()
        return bool(change and change.value)

    def set(self, on: bool) -> None:
        """It is on the disk when this returns, even a full one. Raises `OSError`."""
        before = self._latest()
        stamp = stamp_after(before.stamp if before else 0)
        self._file.append([Change(*LOCKDOWN, on, on, stamp, committed=False)])

    def _latest(self) -> Change | None:
        with self._file.lock:
            self._file.refresh()
            return self._file.latest.get(LOCKDOWN)


class StoredLockdown(Lockdown):
    """Keeps a copy in the database too, for when it is the journal's file that is lost."""

    def __init__(self, home: Home, file: JournalFile, database: Database, journal: Journal) -> None:
        super().__init__(home, file)
        self._database = database
        self._journal = journal

    def set(self, on: bool) -> None:
        try:
            super().set(on)
        except OSError:
            with self._database.writing():
                self._journal.write(*LOCKDOWN, on, on)
        with suppress(StoreError), self._database.writing():
            pass  # Every writing transaction begins by copying what the database lacks.

    def _latest(self) -> Change | None:
        copies = [super()._latest()]
        with suppress(StoreError):
            copies.append(self._journal.find(*LOCKDOWN))
        return max(filter(None, copies), key=lambda change: change.stamp, default=None)
