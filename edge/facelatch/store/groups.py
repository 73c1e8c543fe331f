"""Named schedules, and the groups that give their members doors and hours."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, ClassVar, NamedTuple

from facelatch.core.rights import DatedHours, Window
from facelatch.errors import FacelatchError
from facelatch.store.database import Database
from facelatch.store.dated_hours import dated_hours
from facelatch.store.hours import format_hours
from facelatch.store.journal import Journal
from facelatch.store.names import clean_name, folded, not_found

#: A group or schedule as JSON holds it: its name, and its definition's fields.
Record = dict[str, Any]


class Schedule(NamedTuple):
    id: int
    name: str
    windows: tuple[Window, ...]
    #: The hours on certain dates, in place of the weekly ones.
    exceptions: DatedHours
    #: The country, or region, on whose public holidays it is closed.
    holidays: str | None
    version: int

    @property
    def text(self) -> str:
        return format_hours(self.windows)


class Group(NamedTuple):
    """One with neither a schedule nor `any_time` is only a label, and gives no access."""

    id: int
    name: str
    schedule: str | None
    members: int
    #: The doors that it opens; None is every door.
    doors: tuple[str, ...] | None
    any_time: bool
    version: int


class _Named:
    kind: ClassVar[str]

    def __init__(self, database: Database, journal: Journal) -> None:
        self._database = database
        self._journal = journal

    def find(self, name: str) -> str | None:
        """The uid of the one with this name, if any."""
        query = f"SELECT uid FROM {self.kind}s WHERE folded = ?"
        found: str | None = self._database.value(query, (folded(name),))
        return found

    def id_of(self, name: str) -> str:
        """Like `find`, but raises `NotFound`."""
        if (found := self.find(name)) is None:
            raise not_found(self.kind, name, (r["name"] for r in self.records().values()))
        return found

    def records(self) -> dict[str, Record]:
        """By uid."""
        rows = self._database.rows(f"SELECT uid, name, definition FROM {self.kind}s")
        return {uid: {"name": name, **json.loads(definition)} for uid, name, definition in rows}

    def put(self, uid: str, record: Record | None) -> None:
        """Make or change one as it is given, or with None remove it."""
        with self._database.repeatable():
            self.apply(uid, record, self._journal.stamp())
            self._journal.write(f"{self.kind}:{uid}", "record", record)

    def apply(self, uid: str, record: Record | None, version: int) -> None:
        """Like `put`, for what the journal has already."""
        change, table = self._database.change, f"{self.kind}s"
        if record is None:
            change(f"DELETE FROM {table} WHERE uid = ?", (uid,))
            return
        name = record["name"]
        definition = json.dumps({key: value for key, value in record.items() if key != "name"})
        change(f"DELETE FROM {table} WHERE folded = ? AND uid != ?", (folded(name), uid))
        change(
            f"INSERT INTO {table} VALUES (NULL, ?1, ?2, ?3, ?4, ?5) ON CONFLICT (uid) "
            "DO UPDATE SET name = ?2, folded = ?3, version = ?4, definition = ?5",
            (uid, name, folded(name), version, definition),
        )

    def _save(self, name: str, definition: Record) -> None:
        uid = self.find(name)
        name = self.records()[uid]["name"] if uid else clean_name(name)
        self.put(uid or os.urandom(16).hex(), {"name": name, **definition})

    def _rows(self) -> list[Any]:
        query = f"SELECT id, uid, name, version, definition FROM {self.kind}s ORDER BY folded"
        return [(*row[:-1], json.loads(row[-1])) for row in self._database.rows(query)]


class Schedules(_Named):
    kind = "schedule"

    def all(self) -> list[Schedule]:
        return [
            Schedule(key, name, *_written_hours(definition), definition["holidays"], version)
            for key, _, name, version, definition in self._rows()
        ]

    def hours(self, name: str) -> tuple[tuple[Window, ...], DatedHours]:
        """Its weekly hours, and its dated ones with the holidays. Raises `NotFound`."""
        with self._database.reading():
            return hours_of(self.records()[self.id_of(name)])

    def set(
        self,
        name: str,
        windows: Iterable[Window],
        exceptions: DatedHours | None = None,
        holidays: str | None = None,
    ) -> None:
        dated = {day.isoformat(): hours for day, hours in sorted((exceptions or {}).items())}
        with self._database.writing():
            self._save(
                name, {"windows": sorted(windows), "exceptions": dated, "holidays": holidays}
            )

    def remove(self, name: str) -> None:
        """Refused while it is in use, since its users would be shut out."""
        query = (
            "SELECT name FROM groups WHERE json_extract(definition, '$.schedule') = ?1 "
            "UNION ALL SELECT name FROM people WHERE schedule = ?1"
        )
        with self._database.writing():
            uid = self.id_of(name)
            if user := self._database.value(query, (uid,)):
                raise FacelatchError(f'"{user}" still has that schedule; change that first')
            self.put(uid, None)


class Groups(_Named):
    kind = "group"

    def __init__(self, database: Database, journal: Journal, schedules: Schedules) -> None:
        super().__init__(database, journal)
        self._schedules = schedules

    def all(self) -> list[Group]:
        with self._database.reading():
            schedules = {uid: record["name"] for uid, record in self._schedules.records().items()}
            sizes = dict(self._database.rows('SELECT "group", count(*) FROM members GROUP BY 1'))
            return [
                Group(
                    id=key,
                    name=name,
                    schedule=schedules.get(definition["schedule"]),
                    members=sizes.get(uid, 0),
                    doors=None if definition["doors"] is None else tuple(definition["doors"]),
                    any_time=definition["any_time"],
                    version=version,
                )
                for key, uid, name, version, definition in self._rows()
            ]

    def members(self, name: str) -> list[int]:
        query = 'SELECT person FROM members WHERE "group" = ?'
        return [row[0] for row in self._database.rows(query, (self.id_of(name),))]

    def set(
        self,
        name: str,
        schedule: str | None,
        doors: Iterable[str] | None = None,
        any_time: bool = False,
    ) -> None:
        if doors is not None:
            doors = sorted({folded(door): clean_name(door) for door in doors}.values())
        with self._database.writing():
            uid = None if schedule is None else self._schedules.id_of(schedule)
            self._save(name, {"schedule": uid, "any_time": any_time and not uid, "doors": doors})

    def remove(self, name: str) -> None:
        """Refused while it gives members their hours, since they would be shut out."""
        with self._database.writing():
            uid = self.id_of(name)
            group = self.records()[uid]
            if gives_access(group) and self.members(name):
                raise FacelatchError(
                    f'"{group["name"]}" sets its members\' hours; move them to another group first'
                )
            self.put(uid, None)

    def apply(self, uid: str, record: Record | None, version: int) -> None:
        super().apply(uid, record, version)
        if record is None:
            self._database.change('DELETE FROM members WHERE "group" = ?', (uid,))


def gives_access(group: Record) -> bool:
    return bool(group["schedule"] or group["any_time"])


def hours_of(schedule: Record) -> tuple[tuple[Window, ...], DatedHours]:
    windows, exceptions = _written_hours(schedule)
    return windows, dated_hours(exceptions, schedule["holidays"])


def _written_hours(schedule: Mapping[str, Any]) -> tuple[tuple[Window, ...], DatedHours]:
    def windows(stored: Iterable[Iterable[int]]) -> tuple[Window, ...]:
        return tuple(map(Window._make, stored))

    exceptions = schedule["exceptions"].items()
    dated = {date.fromisoformat(day): windows(hours) for day, hours in exceptions}
    return windows(schedule["windows"]), dated
