"""One door to a home."""

from __future__ import annotations

import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from facelatch.errors import FacelatchError

if TYPE_CHECKING:
    from facelatch.home import Home


class AlreadyRunning(FacelatchError):
    """Another process is the door of this home."""


@contextmanager
def sole_door(home: Home, patience: float = 0.5) -> Iterator[None]:
    """No other door can start meanwhile. `patience` outlasts others who are only looking."""
    if home.path.is_dir() and os.statvfs(home.path).f_flag & os.ST_RDONLY:
        raise FacelatchError(f"The disk of {home.path} is read-only; reboot, and check the SD card")
    home.create()
    with home.as_owner():
        descriptor = os.open(home.run_lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        give_up = time.monotonic() + patience
        while not _take(descriptor):
            if time.monotonic() >= give_up:
                raise AlreadyRunning(f"A door is already running in {home.path}; stop it first")
            time.sleep(0.02)
        os.ftruncate(descriptor, 0)
        with suppress(OSError):  # A full disk must not stop the door.
            os.write(descriptor, str(os.getpid()).encode())
        yield
    finally:
        os.close(descriptor)


def is_running(home: Home) -> bool:
    """True also for a door that is frozen, or still starting."""
    try:
        with home.run_lock.open("rb") as file:
            return not _take(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False
    except PermissionError:
        home.check_access()
        raise


def is_running_elsewhere(home: Home) -> bool:
    """Not just held by this process, as it is during setup."""
    return is_running(home) and home.run_lock.read_bytes() != str(os.getpid()).encode()


def kill_door(home: Home) -> None:
    with suppress(OSError, ValueError):
        if is_running_elsewhere(home) and (pid := int(home.run_lock.read_bytes())) > 1:
            os.kill(pid, signal.SIGKILL)


def _take(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
