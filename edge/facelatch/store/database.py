"""Opens the SQLite file, brings it up to date, and lends connections to threads."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.store.journal_file import Change, Key
from facelatch.store.schema import APPLICATION_ID, MIGRATIONS
from facelatch.store.versioning import StoreError, migrate, version_of

__all__ = ["Database", "NotFound", "Stale", "StoreError", "Transaction"]

_SPARE_BYTES = 2**19
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
_PRAGMAS = (
    # With less than FULL, a power cut could undo a revocation that had been confirmed.
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    # Changes stay in memory until the commit, which is then the one step that a full disk stops.
    "cache_spill = 5000",
    "temp_store = MEMORY",
    f"journal_size_limit = {2**22}",
)


class NotFound(FacelatchError):
    """There is no such person, group, schedule or card."""


class Stale(FacelatchError):
    """What was to be saved has been changed since it was read."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} was changed meanwhile; look again, then repeat your change")


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.after_commit: list[Callable[[], None]] = []
        self.once_in_force: list[Callable[[], None]] = []
        self.after_rollback: list[Callable[[], None]] = []
        #: The journal's stamp for all of its changes; 0 until one is needed.
        self.stamp = 0
        #: The journal's entries that it has written, by subject and field.
        self.journaled: dict[Key, Change] = {}
        #: Whether it began by applying changes that the database lacked.
        self.caught_up = False
        #: The log entries to keep in the journal if the disk refuses the commit.
        self.log: list[Sequence[object]] = []
        #: `total_changes` as it would be had it changed only what the journal can repeat.
        self.repeatable_changes = connection.total_changes


class Safeguard(Protocol):
    """The journal, as a transaction sees it."""

    def is_ahead(self) -> bool: ...
    def catch_up(self) -> None: ...
    def copy(self, transaction: Transaction, committed: bool) -> None: ...


class _Thread(threading.local):
    transaction: Transaction | None = None


class Database:
    def __init__(self, home: Home, patience: float) -> None:
        home.check_access()
        if not home.path.is_dir():
            raise StoreError(
                f'There is no home at {home.path}; "facelatch models install BUNDLE" makes one'
            )
        self._home = home
        self._patience = patience
        self._idle: list[sqlite3.Connection] = []
        self._thread = _Thread()
        self._inode: int | None = None
        self._reopening = threading.Lock()
        self.safeguard: Safeguard | None = None
        self._spare_room_spent = False
        try:
            self._open()
        except StoreError as error:
            # Even reading needs a little room, for SQLite's shared index.
            if not _is_no_room(error.__cause__):
                raise
            home.spare_room.unlink(missing_ok=True)
            self._spare_room_spent = True
            self._open()
        else:
            self._keep_spare_room()

    @property
    def transaction(self) -> Transaction:
        """The one that this thread is in."""
        if self._thread.transaction is None:
            raise RuntimeError("This must be called inside a transaction")
        return self._thread.transaction

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        if self._thread.transaction:  # The outermost block decides.
            with self._plain_errors():
                yield self._thread.transaction.connection
            return
        with self._begun(to_read=True) as transaction:
            if not (self.safeguard and self.safeguard.is_ahead()):
                yield transaction.connection
                return
        # What the database lacks is applied first, even if a full disk then refuses to save it.
        with self.writing() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        if self._thread.transaction:
            with self._plain_errors():
                yield self._thread.transaction.connection
            return
        with self._begun(to_read=False) as transaction:
            try:
                if self.safeguard:
                    self.safeguard.catch_up()
                yield transaction.connection
            except BaseException:
                # Not for a failed commit, which may have reached the disk all the same.
                for action in transaction.after_rollback:
                    action()
                raise
            committed = self._commit(transaction)
            if self.safeguard:
                self.safeguard.copy(transaction, committed)
        for action in (
            *transaction.once_in_force,
            *(transaction.after_commit if committed else ()),
        ):
            action()

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Write only what the journal can repeat. A transaction of such blocks needs no room."""
        with self.writing() as connection:
            transaction = self.transaction
            others = connection.total_changes - transaction.repeatable_changes
            yield
            transaction.repeatable_changes = connection.total_changes - others

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        if transaction := self._thread.transaction:  # A short cut, for jobs of many small steps.
            return self._execute(transaction.connection, query, values)[1]
        with self.reading() as connection:
            return self._execute(connection, query, values)[1]

    def value(self, query: str, values: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, values)
        return rows[0][0] if rows else None

    def change(self, statement: str, values: Sequence[object] = ()) -> int:
        """Returns how many rows were changed."""
        if transaction := self._thread.transaction:
            return self._execute(transaction.connection, statement, values)[0]
        with self.writing() as connection:
            return self._execute(connection, statement, values)[0]

    def after_commit(self, action: Callable[[], None]) -> None:
        """Do it once, however often it is asked for."""
        if action not in self.transaction.after_commit:
            self.transaction.after_commit.append(action)

    def once_in_force(self, action: Callable[[], None]) -> None:
        """Like `after_commit`, but also if only the journal could save the change."""
        self.transaction.once_in_force.append(action)

    def after_rollback(self, action: Callable[[], None]) -> None:
        self.transaction.after_rollback.append(action)

    def inode(self) -> int | None:
        """That of the file now at the database's path; None if it is missing or empty."""
        try:
            status = self._home.database.stat()
        except FileNotFoundError:
            return None
        return status.st_ino if status.st_size else None

    def scrub(self) -> None:
        """Empty the write-ahead file, which holds old copies of rows, unless it is being read."""
        with suppress(StoreError), self._borrowed() as connection:
            # Writers queue behind this, so it must not wait long for a reader.
            connection.execute("PRAGMA busy_timeout = 250")
            with suppress(sqlite3.OperationalError):  # On a full disk, the removal still stands.
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            connection.execute(f"PRAGMA busy_timeout = {int(self._patience * 1000)}")

    def close(self) -> None:
        self._disconnect()
        self._keep_spare_room()  # Before whatever is filling the disk takes it.

    def _disconnect(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _keep_spare_room(self) -> None:
        with suppress(OSError), self._home.as_owner():
            spare = os.open(self._home.spare_room, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            with os.fdopen(spare, "ab", buffering=0) as file:
                file.write(bytes(max(_SPARE_BYTES - os.fstat(spare).st_size, 0)))

    @contextmanager
    def _begun(self, to_read: bool) -> Iterator[Transaction]:
        self._follow_replacement()
        with self._borrowed(to_read) as connection:
            connection.execute("BEGIN" if to_read else "BEGIN IMMEDIATE")
            self._thread.transaction = Transaction(connection)
            try:
                yield self._thread.transaction
            finally:
                self._thread.transaction = None
                connection.rollback()

    def _commit(self, transaction: Transaction) -> bool:
        """False if there was no room, and the journal can hold the change instead."""
        repeatable = transaction.connection.total_changes == transaction.repeatable_changes
        try:
            transaction.connection.commit()
        except sqlite3.Error as error:
            if repeatable and _is_no_room(error):
                return False
            raise
        return True

    def _follow_replacement(self) -> None:
        """Open the file that has taken the database's place, since the door reads that one."""
        if self.inode() != self._inode:
            with self._reopening:
                if self.inode() != self._inode:
                    self._disconnect()
                    self._idle = []  # Connections that are lent out go back to the old list.
                    self._open()

    @contextmanager
    def _borrowed(self, to_read: bool = False) -> Iterator[sqlite3.Connection]:
        with self._plain_errors():
            give_back: Callable[[sqlite3.Connection], None] = self._idle.append
            try:
                connection = self._idle_or_new()
            except sqlite3.Error as error:
                if not (self._spare_room_spent and _is_no_room(error)):
                    raise
                connection, give_back = self._without_index(to_read), sqlite3.Connection.close
            try:
                yield connection
            finally:
                give_back(connection)

    def _idle_or_new(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect("mode=rw")

    def _without_index(self, to_read: bool) -> sqlite3.Connection:
        """A connection for one use, on a disk with no room even for SQLite's shared index."""
        ahead = self._side_file("wal")
        if to_read and not (ahead.exists() and ahead.stat().st_size):
            return self._connect("immutable=1")
        return self._connect("mode=rw", "locking_mode = EXCLUSIVE")

    def _side_file(self, suffix: str) -> Path:
        return self._home.database.with_name(f"{self._home.database.name}-{suffix}")

    def _execute(
        self, connection: sqlite3.Connection, statement: str, values: Sequence[object]
    ) -> tuple[int, list[Any]]:
        try:
            cursor = connection.execute(statement, values)
            return cursor.rowcount, cursor.fetchall()
        except sqlite3.Error as error:
            raise self._plain(error) from error

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._plain(error) from error

    def _plain(self, error: sqlite3.Error) -> StoreError:
        name = _error_name(error)
        fix = "the disk may be full, so run facelatch doctor"
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            fix = "move it aside, then restore a backup"
        elif name.startswith("SQLITE_BUSY"):
            fix = "another command is still at work, so try again"
        return StoreError(f"Cannot use {self._home.database}: {error}; {fix}")

    def _connect(self, mode: str, *first_pragmas: str) -> sqlite3.Connection:
        with self._home.as_owner():
            connection = sqlite3.connect(
                f"{self._home.database.as_uri()}?{mode}",
                self._patience,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            try:
                for pragma in (*first_pragmas, *_PRAGMAS):
                    connection.execute(f"PRAGMA {pragma}")
            except sqlite3.Error:
                connection.close()
                raise
        return connection

    def _open(self) -> None:
        try:
            if self.inode() is None or self._version() < len(MIGRATIONS):
                self._migrate()
        except BaseException:
            self._disconnect()
            raise
        self._inode = self.inode()

    def _version(self) -> int:
        query = (
            "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
        )
        with self._borrowed(to_read=True) as connection:
            application, tables = connection.execute(query).fetchone()
            if tables and application != APPLICATION_ID:
                raise StoreError(f"{self._home.database} is not facelatch's; move it aside")
            return version_of(connection, MIGRATIONS, self._home.database)

    def _migrate(self) -> None:
        folder = os.open(self._home.path, os.O_RDONLY)
        try:
            # SQLite does not wait its turn to change the journal mode.
            fcntl.flock(folder, fcntl.LOCK_EX)
            if self.inode() is None:
                self._create()
            with self._borrowed() as connection:
                with self._home.as_owner():
                    connection.execute("PRAGMA journal_mode = WAL")
                    connection.execute("PRAGMA user_version")  # Makes its side files.
                migrate(connection, MIGRATIONS, self._home.database)
        finally:
            os.close(folder)

    def _create(self) -> None:
        # A running door may still have these open, for a database that was moved or emptied.
        for old in (self._home.database, self._side_file("wal"), self._side_file("shm")):
            old.unlink(missing_ok=True)
        with self._home.as_owner():
            self._home.database.touch(0o600)


def _is_no_room(error: BaseException | None) -> bool:
    return _error_name(error).startswith(_NO_ROOM)


def _error_name(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", "")
