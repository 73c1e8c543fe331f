"""The controller's way to the store. Only its workers use it, so only they wait for the disk."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from facelatch.door.loop import Loop, Worker
from facelatch.home import Home
from facelatch.store import Store

#: A read or write that takes longer than this many seconds raises the alarm.
STALL_SECONDS = 10.0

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

    def close(self) -> None:
        """Closing lets the store keep the room that it needs to open again on a full disk."""
        with self._opening:
            self._close()

    def _close(self) -> None:
        if self._store:
            self._store.close()
            self._store = None


class StoreWorker:
    """Runs jobs on the store in order, on a thread, and hands each result to the loop."""

    def __init__(self, name: str, storage: Storage, loop: Loop) -> None:
        self._storage = storage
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
        job: Callable[[Store], Result],
        then: Callable[[Result], object],
        otherwise: Callable[[], object],
    ) -> None:
        def work() -> None:
            try:
                result = job(self._storage.store())
            except Exception as error:
                self._loop.post(partial(self._finish, str(error), otherwise))
            else:
                self._loop.post(partial(self._finish, None, partial(then, result)))

        self._asked.append(time.monotonic())
        self._thread.do(work)

    def close(self, patience: float) -> None:
        """With any patience, the store is closed too."""
        if patience:
            self._thread.do(self._storage.close)
        self._thread.close(patience)

    def _finish(self, error: str | None, callback: Callable[[], object]) -> None:
        self._asked.popleft()
        self._error = error
        callback()
