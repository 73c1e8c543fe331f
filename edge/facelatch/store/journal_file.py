"""The journal's own file: lines of JSON, each with a checksum, followed by zeros.

The zeros are room taken in advance, so that a line can still be added on a full disk.
"""

import errno
import fcntl
import json
import os
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from facelatch.home import Home

_ROOM_BYTES = 2**18
#: The first line is random, so that a reader can tell when the file has been written anew.
_HEADER_BYTES = 17
#: The file is written anew when this many more lines are outdated than are current.
_MOST_OUTDATED = 1000

Key = tuple[str, str]


class Change(NamedTuple):
    """The latest value of one field of a person, a group, a schedule or the home."""

    subject: str
    field: str
    value: Any
    #: An admin took something away by it, so no import may undo it.
    revoked: bool
    #: Microseconds since 1970, or more where that is needed to keep changes in order.
    stamp: int
    #: False if the database had not saved it when it was written here.
    committed: bool = True

    @property
    def key(self) -> Key:
        return self.subject, self.field


def stamp_after(latest: int) -> int:
    return max(time.time_ns() // 1000, latest + 1)


class JournalFile:
    """It may be shared between threads and processes. A damaged line is skipped."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.path = home.journal
        #: Held while any of the following is used.
        self.lock = threading.RLock()
        self.latest: dict[Key, Change] = {}
        #: The changes that have been read, and that nobody has yet found in the database.
        self.unchecked: dict[Key, Change] = {}
        #: Whether the file is new to this reader, and so may lack what the database has.
        self.is_new = True
        self._header = b""
        self._end = self._lines = 0

    def refresh(self) -> None:
        """Read what has been added since the last time."""
        with self.lock:
            try:
                descriptor = os.open(self.path, os.O_RDONLY)
            except FileNotFoundError:
                self._start_again(b"")
                return
            try:
                self._read(descriptor)
            finally:
                os.close(descriptor)

    def append(self, changes: Iterable[Change]) -> None:
        """They are on the disk when this returns. Raises `OSError`."""
        # The line break ends whatever a power cut may have left unfinished.
        data = b"\n" + b"".join(map(_line, changes))
        with self.lock, self._locked() as descriptor:
            if os.fstat(descriptor).st_size < _HEADER_BYTES:
                os.pwrite(descriptor, _new_header(), 0)
            end = self._read(descriptor)
            size = os.fstat(descriptor).st_size
            if size < end + len(data) + _ROOM_BYTES // 2:
                with suppress(OSError):
                    size += os.pwrite(descriptor, bytes(len(data) + _ROOM_BYTES), size)
            if size < end + len(data) or os.pwrite(descriptor, data, end) < len(data):
                raise OSError(errno.ENOSPC, f"{self.path} is full")
            os.fsync(descriptor)
            self._read(descriptor)
            if self._lines > 2 * len(self.latest) + _MOST_OUTDATED:
                with suppress(OSError):
                    self._rewrite()

    def _rewrite(self) -> None:
        lines = b"".join(map(_line, self.latest.values()))
        self._home.write(self.path, _new_header() + lines + bytes(_ROOM_BYTES))

    @contextmanager
    def _locked(self) -> Iterator[int]:
        while True:
            with self._home.as_owner():
                descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                if os.fstat(descriptor).st_nlink:  # Else it was written anew during the wait.
                    yield descriptor
                    return
            finally:
                os.close(descriptor)

    def _read(self, descriptor: int) -> int:
        """Returns where the zeros begin."""
        if (header := os.pread(descriptor, _HEADER_BYTES, 0)) != self._header:
            self._start_again(header)
        if self._end and os.pread(descriptor, 1, self._end) in (b"", b"\0"):
            return self._end
        data = os.pread(descriptor, os.fstat(descriptor).st_size, self._end).rstrip(b"\0")
        *lines, unfinished = data.split(b"\n")
        self._lines += len(lines)
        self._end += len(data) - len(unfinished)
        for change in _parse(lines):
            if (known := self.latest.get(change.key)) is None or known.stamp <= change.stamp:
                self.latest[change.key] = self.unchecked[change.key] = change
        return self._end + len(unfinished)

    def _start_again(self, header: bytes) -> None:
        self.is_new = self.is_new or header != self._header
        self._header, self._end, self._lines = header, 0, 0
        self.latest.clear()


def _new_header() -> bytes:
    return os.urandom(8).hex().encode() + b"\n"


def _line(change: Change) -> bytes:
    text = json.dumps(change, separators=(",", ":")).encode()
    return b"%08x %s\n" % (zlib.crc32(text), text)


def _parse(lines: list[bytes]) -> list[Change]:
    whole = [line[9:] for line in lines if line[:8] == b"%08x" % zlib.crc32(line[9:])]
    return [Change(*values) for values in json.loads(b"[%s]" % b",".join(whole))]
