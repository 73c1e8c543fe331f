"""Named weekly schedules, and the groups that share them."""

import json
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from facelatch.core.rights import Window
from facelatch.errors import FacelatchError
from facelatch.store.database import Database
from facelatch.store.hours import format_hours
from facelatch.store.names import clean_name, folded, not_found


class Schedule(NamedTuple):
    id: int
    name: str
    windows: tuple[Window, ...]

    @property
    def text(self) -> str:
        return format_hours(self.windows)


class Group(NamedTuple):
    id: int
    name: str
    #: A group without a schedule is only a label: it neither limits nor widens anyone's hours.
    schedule: str | None
    members: int


class _Named:
    kind: ClassVar[str]

    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, name: str) -> int | None:
        """The id of the one with this name, if any."""
        query = f"SELECT id FROM {self.kind}s WHERE folded = ?"
        found: int | None = self._database.value(query, (folded(name),))
        return found

    def id_of(self, name: str) -> int:
        if (found := self.find(name)) is None:
            names = self._database.rows(f"SELECT name FROM {self.kind}s")
            raise not_found(self.kind, name, (row[0] for row in names))
        return found

    def _save(self, name: str, column: str, value: object) -> None:
        self._database.change(
            f"INSERT INTO {self.kind}s (name, folded, {column}) VALUES (?, ?, ?) "
            f"ON CONFLICT (folded) DO UPDATE SET {column} = excluded.{column}",
            (clean_name(name), folded(name), value),
        )


class Schedules(_Named):
    kind = "schedule"

    def all(self) -> list[Schedule]:
        rows = self._database.rows("SELECT id, name, windows FROM schedules ORDER BY folded")
        return [
            Schedule(key, name, tuple(Window(*window) for window in json.loads(windows)))
            for key, name, windows in rows
        ]

    def set(self, name: str, windows: Iterable[Window]) -> None:
        self._save(name, "windows", json.dumps(sorted(windows)))

    def remove(self, name: str) -> None:
        """Refused while it is in use, since its users could then enter at any time."""
        with self._database.writing():
            key = (self.id_of(name),)
            query = "SELECT name FROM {} WHERE schedule = ?"
            for table in ("groups", "people"):
                if user := self._database.value(query.format(table), key):
                    raise FacelatchError(f'"{user}" still has that schedule; change that first')
            self._database.change("DELETE FROM schedules WHERE id = ?", key)


class Groups(_Named):
    kind = "group"

    def __init__(self, database: Database, schedules: Schedules) -> None:
        super().__init__(database)
        self._schedules = schedules

    def all(self) -> list[Group]:
        rows = self._database.rows(
            'SELECT g.id, g.name, s.name, (SELECT count(*) FROM members WHERE "group" = g.id) '
            "FROM groups g LEFT JOIN schedules s ON s.id = g.schedule ORDER BY g.folded"
        )
        return [Group(*row) for row in rows]

    def set(self, name: str, schedule: str | None) -> None:
        with self._database.writing():
            key = None if schedule is None else self._schedules.id_of(schedule)
            self._save(name, "schedule", key)

    def remove(self, name: str) -> None:
        """Refused while it limits its members' hours, since they could then enter at any time."""
        with self._database.writing():
            key = self.id_of(name)
            group = next(group for group in self.all() if group.id == key)
            if group.schedule and group.members:
                raise FacelatchError(
                    f'"{group.name}" sets its members\' hours; move them or clear its schedule'
                )
            self._database.change("DELETE FROM groups WHERE id = ?", (key,))
