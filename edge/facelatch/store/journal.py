"""The journal: a second copy of every change to access, which outlives the database.

Each change is saved in the database's `journal` table, and then in a file of its own. When the
file has a change that the table lacks, the database was lost, rolled back or out of room, and the
change is applied again before anything is read. The journal holds no person's name.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from facelatch.store.database import Database, StoreError, Transaction
from facelatch.store.journal_file import Change, JournalFile, Key, stamp_after

#: The subject of what belongs to the home as a whole.
HOME = "home"
LOCKDOWN = (HOME, "lockdown")
#: The subject of log entries that a full disk kept out of the database.
UNSAVED_LOG = "log"

_COLUMNS = "subject, field, value, revoked, stamp"


class Journal:
    def __init__(self, database: Database, file: JournalFile) -> None:
        self._database = database
        self._file = file
        self._newest_seen = 0
        #: Applies the changes that the database lacks, before the table has them.
        self.replay: Callable[[Sequence[Change]], None]

    def stamp(self) -> int:
        """The stamp of the present transaction, whose loss can from now on be noticed."""
        transaction = self._database.transaction
        if not transaction.stamp:
            transaction.stamp = stamp_after(self._newest())
            with self._database.repeatable():
                self.write(HOME, "changed", True)
        return transaction.stamp

    def write(self, subject: str, field: str, value: object, revoked: bool = False) -> None:
        """Call it inside a transaction."""
        self.adopt(Change(subject, field, value, revoked, self.stamp()))

    def adopt(self, change: Change) -> None:
        """Save a change with the stamp that it has. Call it inside a transaction."""
        self._insert(change)
        self._database.transaction.journaled[change.key] = change

    def find(self, subject: str, field: str) -> Change | None:
        return next(iter(self.select("subject = ? AND field = ?", subject, field)), None)

    def value(self, subject: str, field: str) -> Any:
        change = self.find(subject, field)
        return change.value if change else None

    def about(self, subject: str) -> dict[str, Change]:
        """By field."""
        return {change.field: change for change in self.select("subject = ?", subject)}

    def select(self, condition: str = "1", *values: object) -> list[Change]:
        rows = self._database.rows(f"SELECT {_COLUMNS} FROM journal WHERE {condition}", values)
        return [
            Change(subject, field, json.loads(value), bool(revoked), stamp)
            for subject, field, value, revoked, stamp in rows
        ]

    def has_unsaved(self) -> bool:
        """Whether there are changes that only the file holds, since the database has no room."""
        with self._database.reading():
            pass  # Saves them if it can.
        with self._database.reading():
            return self._database.transaction.caught_up

    def is_ahead(self) -> bool:
        """Whether the file has what the database lacks. Call it first in a transaction."""
        # A lockdown is read from the file itself, so no reader need wait to save it.
        return any(change.key != LOCKDOWN for change in self._missing())

    def catch_up(self) -> None:
        if missing := self._missing():
            with self._database.repeatable():
                self.replay(missing)
                for change in missing:
                    self._insert(change)
            self._database.transaction.caught_up = True

    def copy(self, transaction: Transaction, committed: bool) -> None:
        """Put a transaction's changes in the file."""
        changes = list(transaction.journaled.values())
        if not changes:
            return
        if not committed:
            stamp = transaction.stamp
            changes += [
                Change(UNSAVED_LOG, f"{stamp} {number}", entry, False, stamp)
                for number, entry in enumerate(transaction.log)
            ]
        try:
            self._file.append(change._replace(committed=committed) for change in changes)
        except OSError as error:
            if not committed:
                raise StoreError(
                    f"Nothing was saved: {error.strerror or error}; make room on the disk"
                ) from error
            self._file.is_new = True  # So that the next transaction tries again.

    def _missing(self) -> list[Change]:
        file = self._file
        with file.lock:
            file.refresh()  # Before the snapshot begins, so that the database cannot seem behind.
            newest = self._newest()
            if newest < self._newest_seen:  # An older copy was written over the database.
                file.unchecked.update(file.latest)
            self._newest_seen = newest
            if file.is_new:
                self._complete_file()
            for key, change in list(file.unchecked.items()):
                if self._stamp_of(key) >= change.stamp:
                    del file.unchecked[key]
            return sorted(file.unchecked.values(), key=lambda change: change.stamp)

    def _complete_file(self) -> None:
        """Give the file what a crash, damage or its own loss has kept from it."""
        file = self._file
        lacking: list[Key] = []
        for subject, field, stamp in self._database.rows(
            "SELECT subject, field, stamp FROM journal"
        ):
            known = file.latest.get((subject, field))
            if known is None or known.stamp < stamp:
                lacking.append((subject, field))
            if known and known.stamp <= stamp:
                file.unchecked.pop(known.key, None)
        if lacking:
            with suppress(OSError):
                file.append(filter(None, (self.find(*key) for key in lacking)))
        file.is_new = False

    def _newest(self) -> int:
        return int(self._database.value("SELECT max(stamp) FROM journal") or 0)

    def _stamp_of(self, key: Key) -> int:
        query = "SELECT stamp FROM journal WHERE subject = ? AND field = ?"
        return int(self._database.value(query, key) or 0)

    def _insert(self, change: Change) -> None:
        row = (*change.key, json.dumps(change.value), change.revoked, change.stamp)
        self._database.change("INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?, ?)", row)
