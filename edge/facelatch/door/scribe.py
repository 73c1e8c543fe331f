"""Saves the log and the lasting state, and keeps them in memory while the disk will not."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from facelatch.core.events import Event
from facelatch.door.clock import Clock
from facelatch.door.loop import Loop, Worker
from facelatch.door.machine import Machine
from facelatch.door.storage import LOCKDOWN, PAUSES, STALL_SECONDS, STALLED, SURE_DATE, Storage
from facelatch.reasons import Reason

MOST_BUFFERED = 10_000
RETRY_SECONDS = 2.0
PRUNE_SECONDS = 3600.0
#: The longest wait for the disk when the door starts or stops.
PATIENCE = 2.0


class Scribe:
    """One job at a time goes to its thread. State changes only with events, so both go together."""

    def __init__(self, storage: Storage, loop: Loop, clock: Clock, machine: Machine) -> None:
        self.restored = False
        self._storage = storage
        self._loop = loop
        self._clock = clock
        self._machine = machine
        self._worker = Worker("scribe")
        self._buffer: deque[Event] = deque()
        self._lost = 0
        self._busy_since: float | None = None
        self._error: str | None = None
        self._retry_at = self._prune_at = -math.inf
        self._epoch = clock.wall() - clock.now()

    @property
    def trouble(self) -> str | None:
        stalled = self._busy_since and time.monotonic() - self._busy_since > STALL_SECONDS
        return STALLED if stalled else self._error

    def note(self, event: Event) -> None:
        if event.event == "prompt":
            return
        if len(self._buffer) < MOST_BUFFERED:
            self._buffer.append(event)
        else:
            self._lost += 1

    def tick(self) -> None:
        if self._busy_since or time.monotonic() < self._retry_at:
            return
        if not self.restored:
            self._begin(self._load, self._restore)
        elif self._buffer:
            batch = list(self._buffer)
            self._begin(partial(self._save, batch, self._state()), self._saved)
        elif self._clock.now() >= self._prune_at:
            self._prune_at = self._clock.now() + PRUNE_SECONDS
            days, date = self._machine.settings.log_days, self._sure_date()
            self._begin(lambda: self._storage.store().log.prune(days, date), lambda _: None)

    def settle(self) -> None:
        """Wait a little for the disk to catch up. Only while the door is locked."""
        give_up = time.monotonic() + PATIENCE
        self._retry_at = -math.inf
        while time.monotonic() < give_up and self._retry_at < 0:
            if self.restored and not self._buffer:
                return
            self.tick()
            self._loop.run_posted(give_up - time.monotonic())

    def close(self) -> None:
        self.settle()
        self._worker.do(self._storage.close)
        self._worker.close(0 if self._busy_since else PATIENCE)

    def _begin(self, job: Callable[[], Any], then: Callable[[Any], None]) -> None:
        def work() -> None:
            try:
                result = job()
            except Exception as error:
                self._loop.post(partial(self._end, str(error), lambda: None))
            else:
                self._loop.post(partial(self._end, None, partial(then, result)))

        self._busy_since = time.monotonic()
        self._worker.do(work)

    def _end(self, error: str | None, then: Callable[[], None]) -> None:
        self._busy_since, self._error = None, error
        if error is not None:
            self._retry_at = time.monotonic() + RETRY_SECONDS
        then()

    def _sure_date(self) -> float:
        """A date that has certainly come, so that a wrong clock cannot empty the log.

        Without network time it moves on only by the time that the door has run.
        """
        if self._clock.is_set:
            self._epoch = self._clock.wall() - self._clock.now()
        return min(self._clock.wall(), self._epoch + self._clock.now())

    def _state(self) -> dict[str, object]:
        pauses = self._machine.entry.pauses.saved(self._clock.now(), self._clock.wall())
        return {LOCKDOWN: self._machine.lockdown, PAUSES: pauses, SURE_DATE: self._sure_date()}

    def _load(self) -> dict[str, Any]:
        return self._storage.store().state.all()

    def _restore(self, state: dict[str, Any]) -> None:
        pauses = self._machine.entry.pauses
        pauses.restore(state.get(PAUSES, {}), self._clock.now(), self._clock.wall())
        if self._machine.lockdown is None:
            self._machine.lockdown = bool(state.get(LOCKDOWN))
        self._epoch = min(self._epoch, state.get(SURE_DATE, math.inf) - self._clock.now())
        self.restored = True

    def _save(self, batch: list[Event], state: dict[str, object]) -> int:
        store = self._storage.store()
        with store.transaction():
            store.log.append(batch)
            for key, value in state.items():
                store.state.set(key, value)
        return len(batch)

    def _saved(self, count: int) -> None:
        for _ in range(count):
            self._buffer.popleft()
        if lost := self._lost:
            self._lost = 0
            detail = f"{lost} later events were not kept"
            self._machine.announce("log_gap", Reason.STORAGE_FAULT, detail=detail)
