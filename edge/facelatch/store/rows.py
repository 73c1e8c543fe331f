"""The people table by column. Each change to someone's access goes to the journal too."""

from collections.abc import Mapping, Set
from typing import Any

from facelatch.store.database import Database, NotFound
from facelatch.store.journal import Journal
from facelatch.store.revocations import is_narrower

#: The columns that decide access at every door.
RIGHTS = (
    "entry", "granted", "schedule", "valid_from", "valid_until", "uses_left", "uses_set",
    "suspended", "lapsed", "pin_alone", "skip_challenge", "keyholder", "unlock_seconds",
    "answer_seconds",
)  # fmt: skip
#: With the one that belongs to this door alone.
JOURNALED = (*RIGHTS, "barred")
#: The columns that say who someone is.
DETAILS = ("name", "created", "member_id", "guest", "listed")

_COLUMNS = (*JOURNALED, *DETAILS)


class PeopleRows:
    """Call whatever changes a row inside a transaction."""

    def __init__(self, database: Database, journal: Journal) -> None:
        self._database = database
        self._journal = journal

    def uid(self, person: int) -> str:
        return str(self._database.value("SELECT uid FROM identities WHERE id = ?", (person,)))

    def present(self, uid: str) -> int | None:
        """The id of whoever has this uid, unless they have been removed."""
        query = "SELECT id FROM identities JOIN people USING (id) WHERE uid = ?"
        person: int | None = self._database.value(query, (uid,))
        return person

    def read(self, person: int) -> dict[str, Any]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM people WHERE id = ?"
        if not (rows := self._database.rows(query, (person,))):
            raise NotFound("That person is not enrolled")
        return dict(zip(_COLUMNS, rows[0], strict=True))

    def groups(self, person: int) -> frozenset[str]:
        query = 'SELECT "group" FROM members WHERE person = ?'
        return frozenset(row[0] for row in self._database.rows(query, (person,)))

    def change(self, person: int, columns: Mapping[str, Any], revoke: bool) -> None:
        """With `revoke`, an admin is the one who asks: their limits stand until they lift them."""
        before, uid = self.read(person), self.uid(person)
        changed = {column: value for column, value in columns.items() if value != before[column]}
        rights = {column: value for column, value in changed.items() if column in JOURNALED}
        with self._database.repeatable():
            for column, value in rights.items():
                if revoke:
                    revoked = is_narrower(column, before[column], value)
                else:
                    earlier = self._journal.find(uid, column)
                    revoked = bool(earlier and earlier.revoked)
                self._journal.write(uid, column, value, revoked)
            if rights:
                self.apply(person, rights)
        if details := {column: changed[column] for column in changed.keys() - rights.keys()}:
            self.apply(person, details)

    def change_groups(self, person: int, groups: Set[str], revoke: bool) -> None:
        with self._database.repeatable():
            for group in self.groups(person) ^ groups:
                joins = group in groups
                self._journal.write(self.uid(person), f"group:{group}", joins, revoke and not joins)
                self.apply_group(person, group, joins)
                self.touch(person)

    def apply(self, person: int, columns: Mapping[str, Any], version: int | None = None) -> None:
        """Set columns without telling the journal: it has them already, or the person is new."""
        columns = {**columns, "version": version or self._journal.stamp()}
        changes = ", ".join(f"{column} = ?" for column in columns)
        statement = f"UPDATE people SET {changes} WHERE id = ?"
        self._database.change(statement, [*columns.values(), person])

    def apply_group(self, person: int, group: str, member: bool) -> None:
        joining = "INSERT OR IGNORE INTO members VALUES (?, ?)"
        leaving = 'DELETE FROM members WHERE person = ? AND "group" = ?'
        self._database.change(joining if member else leaving, (person, group))

    def touch(self, person: int) -> None:
        """Give them a new version."""
        self.apply(person, {})
