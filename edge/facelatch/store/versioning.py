"""Brings a SQLite file up to date. Its version is the number of migrations that it has had."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from facelatch.errors import FacelatchError

#: Each migration's statements.
Migrations = Sequence[Sequence[str]]


class StoreError(FacelatchError):
    """The store cannot be read or written."""


def version_of(connection: sqlite3.Connection, migrations: Migrations, path: Path) -> int:
    """Raises `StoreError` if a later release wrote the file."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations):
        raise StoreError(
            f"{path} has format {version}, and this facelatch reads up to {len(migrations)}; "
            "upgrade facelatch"
        )
    return version


def migrate(connection: sqlite3.Connection, migrations: Migrations, path: Path) -> None:
    """Run the migrations that the file lacks, all or none. Call it outside any transaction."""
    if version_of(connection, migrations, path) == len(migrations):
        return
    # Else rebuilding a table would delete the rows that refer to it.
    connection.execute("PRAGMA foreign_keys = OFF")
    try:
        connection.execute("BEGIN IMMEDIATE")
        for migration in migrations[version_of(connection, migrations, path) :]:
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(migrations)}")
        connection.commit()
    finally:
        connection.rollback()
        connection.execute("PRAGMA foreign_keys = ON")
