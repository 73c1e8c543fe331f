"""The controller's way to the store. Only its workers use it, so only they wait for the disk."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from facelatch.door.loop import Loop, Worker
from facelatch.home import Home
from facelatch.store import Store, StoreError
from facelatch.store.lockdown import Lockdown

#: A read or write that takes longer than this many seconds raises the alarm.
STALL_SECONDS = 10.0

Part = TypeVar("Part")
Result = TypeVar("Result")


class Storage:
    def __init__(self, home: Home) -> None:
        self._home = home
        #: How often another file has taken the database's place. Ids mean nothing across that.
        self.replacements = 0
        self._opening = threading.Lock()
        self._store: Store | None = None
        self._tried = False

    def store(self) -> Store:
        """Opens it, and again if its file was replaced: an old file would let the removed in."""
        with self._opening:
            if not self._store or self._store.replaced():
                self._close()
                again, self._tried = self._tried, True
                self._store = Store(self._home)
                self.replacements += again
            return self._store

    def lockdown(self) -> Lockdown:
        """It can be read and set even while the database will not open."""
        try:
            return self.store().lockdown
        except StoreError:
            if not self._home.path.is_dir():
                raise
            return Lockdown(self._home)

    def close(self) -> None:
        """Closing lets the store keep the room that it needs to open again on a full disk."""
        with self._opening:
            self._close()

    def _close(self) -> None:
        if self._store:
            self._store.close()
            self._store = None


class StoreWorker(Generic[Part]):
    """Runs jobs on the store, or a part of it, in order on a thread. Results go to the loop."""

    def __init__(self, name: str, open_part: Callable[[], Part], loop: Loop) -> None:
        self._open_part = open_part
        self._loop = loop
        self._thread = Worker(name)
        self._asked: deque[float] = deque()
        self._error: str | None = None

    @property
    def backlog(self) -> int:
        return len(self._asked)

    @property
    def trouble(self) -> str | None:
        """Why the latest job failed, or that the present one is stuck."""
        stalled = self._asked and time.monotonic() - self._asked[0] > STALL_SECONDS
        return "The disk does not answer; check the SD card" if stalled else self._error

    def do(
        self,
        job: Callable[[Part], Result],
        then: Callable[[Result], object],
        otherwise: Callable[[], object],
    ) -> None:
        def work() -> None:
            try:
                result = job(self._open_part())
            except Exception as error:
                self._loop.post(partial(self._finish, str(error), otherwise))
            else:
                self._loop.post(partial(self._finish, None, partial(then, result)))

        self._asked.append(time.monotonic())
        self._thread.do(work)

    def close(self, patience: float = 0, last_task: Callable[[], object] | None = None) -> None:
        if last_task:
            self._thread.do(last_task)
        self._thread.close(patience)

    def _finish(self, error: str | None, callback: Callable[[], object]) -> None:
        self._asked.popleft()
        self._error = error
        callback()
