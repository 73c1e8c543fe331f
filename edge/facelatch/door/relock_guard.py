"""A second process that locks if this one dies or freezes while the door is unlocked.

A Pi's pin keeps its level when its program dies. Under systemd the unit sees to that instead.
"""

import os
import select
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from facelatch.core.rules import Lock
from facelatch.door.notify import ServiceManager
from facelatch.home import Home
from facelatch.reasons import Reason

#: An unlocked door that is silent for this many seconds is frozen.
SILENT_SECONDS = 3.0
_UNLOCKED, _LOCKED = b"u", b"l"


class Guard:
    """The guarded process's end."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._unlocked = False

    def tell(self, unlocked: bool) -> None:
        """Call before unlocking and after locking."""
        was_unlocked, self._unlocked = self._unlocked, unlocked
        if unlocked or was_unlocked:
            with suppress(OSError):
                os.write(self._pipe, _UNLOCKED if unlocked else _LOCKED)

    def beat(self) -> None:
        """Call several times a second."""
        self.tell(self._unlocked)


class GuardedLock:
    def __init__(self, lock: Lock, guard: Guard) -> None:
        self._lock = lock
        self._guard = guard

    def drive(self, unlocked: bool) -> None:
        if unlocked:
            self._guard.tell(True)
        self._lock.drive(unlocked)
        self._guard.tell(unlocked)

    def close(self) -> None:
        self._lock.close()
        self._guard.tell(False)


def guard_unless_service(home: Home, simulated: bool) -> AbstractContextManager[Guard | None]:
    def relock() -> None:
        from facelatch.door.remote import force_locked, log_if_possible

        force_locked(home, "facelatch run", simulated)
        log_if_possible(home, "locked", Reason.DOOR_DIED)

    return nullcontext() if ServiceManager().present else guarded(relock)


@contextmanager
def guarded(relock: Callable[[], None]) -> Iterator[Guard]:
    """Enter before claiming the relay: the guard is a fork, and would hold the line too."""
    theirs, ours = os.pipe()
    parent = os.getpid()
    if (child := os.fork()) == 0:
        try:
            os.close(ours)
            _watch(theirs, parent, relock)
        finally:
            os._exit(0)
    os.close(theirs)
    os.set_blocking(ours, False)
    try:
        yield Guard(ours)
    finally:
        os.close(ours)
        os.waitpid(child, 0)


def _watch(pipe: int, parent: int, relock: Callable[[], None]) -> None:
    os.setsid()  # Closing the terminal, or killing the process group, must not end it too.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    unlocked = False
    while select.select([pipe], [], [], SILENT_SECONDS if unlocked else None)[0]:
        if not (news := os.read(pipe, 4096)):
            break
        unlocked = news.endswith(_UNLOCKED)
    else:
        os.kill(parent, signal.SIGKILL)  # Only its end frees the line.
    if unlocked:
        give_up = time.monotonic() + 1
        while os.getppid() == parent and time.monotonic() < give_up:
            time.sleep(0.01)
        relock()
