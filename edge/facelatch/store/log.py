"""The log of decisions and admin actions.

Entries hold a person's id and never their name, so removing someone takes their name out of
the log without breaking its chain.
"""

import heapq
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from facelatch.reasons import Reason
from facelatch.store.chain import CONTENT, Chain
from facelatch.store.database import Database
from facelatch.store.keys import Keys
from facelatch.store.log_entry import DoorEntry, Entry, Loggable
from facelatch.store.log_expiry import DAY_SECONDS, too_many, too_old
from facelatch.store.log_filter import (
    EVERYTHING,
    LARGEST_ID,
    REMOVED_PERSON,
    LogFilter,
    condition_of,
)
from facelatch.store.names import printable
from facelatch.store.office import OfficeRecord

__all__ = ["EVERYTHING", "DayCount", "DoorEntry", "Entry", "Log", "LogCheck", "LogFilter"]

#: However short a time they span, no more entries than this are kept.
MOST_ENTRIES = 500_000
LONGEST_TEXT = 500

_BATCH = 5000
_LAST_TIME = 2**37  # Within the years that `datetime` can show.
_NAME = f"coalesce((SELECT name FROM people WHERE id = person), '{REMOVED_PERSON}' || person)"
# This home's own entries are stored with no door, since its name in a site can change.
_ENTRY = f"""
    SELECT id, time, event, reason, person, actor, detail, {_NAME}, door FROM (
        SELECT id, time, event, reason, person, actor, detail, coalesce(door, ?) AS door FROM log
    )
"""


class DayCount(NamedTuple):
    day: date
    unlocked: int
    denied: int


class LogCheck(NamedTuple):
    entries: int
    #: How the log was altered; None if it is whole.
    fault: str | None
    #: Names the newest entry. Noted elsewhere, it later shows that the log was not rolled back.
    mark: str | None


class Log:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._office = OfficeRecord(database)
        self.chain = Chain(database, keys)

    def append(self, entries: Iterable[Loggable]) -> None:
        """Save all of them or none. Raises `StoreError` or `OSError` if the disk will not."""
        self.chain.extend((*_content(entry, entry.person_id), None, None) for entry in entries)

    def record(
        self, event: str, actor: str, person_id: int | None = None, detail: str | None = None
    ) -> None:
        """Log an admin's action. Keep people's names and secrets out of `detail`."""
        self.append([Entry(0, time.time(), event, Reason.ADMIN_ACTION, person_id, actor, detail)])

    def newest(self) -> int:
        """The id of the newest entry, or 0. It is cheap enough to poll."""
        return int(self._database.value("SELECT coalesce(max(id), 0) FROM log"))

    def outgoing(self, after: int, limit: int = 500) -> list[DoorEntry]:
        """This home's own entries after an id, oldest first, for a site's office."""
        uid = "(SELECT uid FROM identities WHERE id = person)"
        query = f"""
            SELECT id, time, event, reason, {uid}, actor, detail FROM log
            WHERE id > ? AND door IS NULL ORDER BY id LIMIT ?
        """
        return list(map(DoorEntry._make, self._database.rows(query, (after, limit))))

    def append_from(self, door: str, entries: Iterable[DoorEntry]) -> int:
        """Save those of a door's entries that are not here yet, and return how many they were.

        Raises `ValueError`, and saves none, if one is malformed.
        """
        # With the time, since a door that has lost its database counts from 1 again.
        sent = {(entry.id, entry.time): entry for entry in map(_well_formed, entries)}
        known = "SELECT 1 FROM log WHERE door = ? AND door_entry = ? AND time = ?"
        person = "SELECT id FROM identities WHERE uid = ?"
        with self._database.writing():
            rows = [
                (*_content(e, self._database.value(person, (e.person_uid,))), door, e.id)
                for e in sent.values()
                if not self._database.value(known, (door, e.id, e.time))
            ]
            if rows:
                self.chain.extend(rows)
        return len(rows)

    def doors(self) -> list[str]:
        """The names of the doors that have entries here; none unless other doors have sent some."""
        names: list[str] = []
        query = "SELECT min(door) FROM log WHERE door IS NOT NULL AND door > ?"
        while name := self._database.value(query, (names[-1] if names else "",)):
            names.append(name)
        own_name = self._office.get().door
        return sorted({*names, own_name}) if names and own_name else names

    def rows(self, through: int = LARGEST_ID) -> Iterator[Sequence[Any]]:
        """Each entry's `CONTENT`, oldest first, as a backup holds it and `merge` takes it."""
        query = f"SELECT id, {CONTENT} FROM log WHERE id > ? AND id <= ? ORDER BY id LIMIT {_BATCH}"
        after = 0
        while batch := self._database.rows(query, (after, through)):
            yield from (row[1:] for row in batch)
            after = batch[-1][0]

    def merge(self, rows: Iterable[Sequence[Any]], fault: str | None) -> None:
        """Weave in another home's `rows` by their times, and seal all anew.

        `fault` is how that log had been altered. Rows of format 1 lack the two door columns.
        """
        known = """
            SELECT 1 FROM log INDEXED BY log_by_event
            WHERE time = ? AND event = ? AND reason = ? AND id <= ?
        """
        with self._database.writing() as connection:
            last = self.newest()
            missing = (
                (*row, None, None)[:8]
                for row in rows
                if not connection.execute(known, (*row[:3], last)).fetchone()
            )
            if (first := next(missing, None)) is None:
                return
            fault = fault or self.chain.fault()
            woven = heapq.merge(itertools.chain([first], missing), self.rows(last), key=_time)
            self.chain.extend(woven)
            if last:
                self.chain.cut(last)
            if fault:  # Sealing anew must not hide it.
                self.record("log_was_altered", "facelatch", detail=fault)

    def search(
        self, wanted: LogFilter = EVERYTHING, limit: int = 50, before: int | None = None
    ) -> list[Entry]:
        """Newest first. For the next page, give the last entry's id as `before`."""
        return self._select(wanted, "id < ? ORDER BY id DESC", before or LARGEST_ID, limit)

    def entries(self, wanted: LogFilter = EVERYTHING, after: int = 0) -> Iterator[Entry]:
        """Oldest first, read a batch at a time."""
        while batch := self._select(wanted, "id > ? ORDER BY id", after, _BATCH):
            yield from batch
            after = batch[-1].id

    def daily_counts(
        self, days: int = 14, zone: tzinfo | None = None, now: float | None = None
    ) -> list[DayCount]:
        """Entries and refusals on each day up to today, in `zone` or else the system's."""
        today = datetime.fromtimestamp(now or time.time(), zone).date()
        query = "SELECT count(*) FROM log WHERE event = ? AND time >= ? AND time < ?"

        def count(event: str, day: date) -> int:
            midnight = datetime(day.year, day.month, day.day, tzinfo=zone)
            span = (midnight.timestamp(), (midnight + timedelta(1)).timestamp())
            return int(self._database.value(query, (event, *span)))

        with self._database.reading():
            return [
                DayCount(day, count("unlocked", day), count("denied", day))
                for day in (today - timedelta(back) for back in reversed(range(days)))
            ]

    def prune(self, days: int | None, now: float | None = None) -> int:
        """Delete entries older than `days`, and past `MOST_ENTRIES`. Returns how many.

        Give None while the clock cannot be trusted. Writes nothing unless something is due.
        """
        now, deleted = now or time.time(), 0
        if days is not None:
            deleted = self._remove(too_old(self._database, now - days * DAY_SECONDS, now))
        return deleted + self._remove(too_many(self._database, MOST_ENTRIES))

    def verify(self, mark: str | None = None) -> LogCheck:
        """Check every entry, and that the one which an earlier check's `mark` names is there."""
        marks = "SELECT id || '-' || lower(hex(digest)) FROM log "
        with self._database.reading():
            fault = self.chain.fault() or self._database.value(
                "SELECT 'Found earlier: ' || detail FROM log WHERE event = 'log_was_altered'"
            )
            if mark is not None and not fault:
                mark = printable(mark.strip().lower())
                if mark != self._database.value(marks + "WHERE id = ?", (mark.split("-")[0],)):
                    fault = "The marked entry is gone: it has expired, or the log was replaced"
            count = self._database.value("SELECT count(*) FROM log")
            return LogCheck(count, fault, self._database.value(marks + "ORDER BY id DESC LIMIT 1"))

    def _remove(self, ids: Sequence[int]) -> int:
        """A batch at a time, so that a revocation never waits long for its turn to write."""
        deleted, first_fault = 0, None
        for start in range(0, len(ids), _BATCH):
            with self._database.writing():
                count, fault = self.chain.remove(ids[start : start + _BATCH])
                # Else backdating an entry would get the evidence of that deleted with it.
                if fault and not first_fault:
                    self.record("log_was_altered", "facelatch", detail=(first_fault := fault))
            deleted += count
        return deleted

    def _select(self, wanted: LogFilter, page: str, start: int, limit: int) -> list[Entry]:
        bounds = [min(max(number, 0), LARGEST_ID) for number in (start, limit)]
        with self._database.reading() as connection:
            own_name = self._office.get().door
            condition, values = condition_of(wanted, connection)
            query = f"{_ENTRY} WHERE {condition} AND {page} LIMIT ?"
            return list(map(Entry._make, connection.execute(query, [own_name, *values, *bounds])))


def _content(entry: Loggable | DoorEntry, person: int | None) -> tuple[object, ...]:
    event, reason, actor, detail = (
        text and printable(text[:LONGEST_TEXT])
        for text in (entry.event, str(entry.reason), entry.actor, entry.detail)
    )
    return float(entry.time), event, reason, person, actor, detail


def _well_formed(entry: DoorEntry) -> DoorEntry:
    match tuple(entry):
        case (int(number), int() | float(), str(), str(), uid, actor, detail) if (
            0 < number < LARGEST_ID
            and 0 <= entry.time < _LAST_TIME
            and all(isinstance(text, str | None) for text in (uid, actor, detail))
        ):
            return entry._replace(person_uid=entry.person_uid and printable(entry.person_uid))
    raise ValueError("A door sent a malformed log entry")


def _time(row: Sequence[Any]) -> float:
    return float(row[0])
