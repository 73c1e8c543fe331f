"""Saves the log and the lasting state, and keeps them in memory while the disk will not."""

import math
import time
from collections import deque
from functools import partial
from typing import Any

from facelatch.core.events import Event
from facelatch.core.machine import Machine
from facelatch.core.rules import Clock
from facelatch.door.loop import Loop
from facelatch.door.storage import Storage, StoreWorker
from facelatch.reasons import Reason
from facelatch.store import Store

MOST_BUFFERED = 10_000
RETRY_SECONDS = 2.0
PRUNE_SECONDS = 3600.0
#: The longest wait for the disk when the door starts or stops.
PATIENCE = 2.0
_SURE_DATE = "sure_date"


class Recorder:
    """One job at a time goes to its thread. State changes only with events, so both go together."""

    def __init__(
        self, storage: Storage, loop: Loop, clock: Clock, machine: Machine, log_days: int
    ) -> None:
        self.log_days = log_days
        self._restored = False
        self._loop = loop
        self._clock = clock
        self._machine = machine
        self._storage = storage
        self._worker = StoreWorker("recorder", storage.store, loop)
        #: Apart, since a lockdown can be saved when the log cannot.
        self._lockdown_worker = StoreWorker("lockdown", storage.lockdown, loop)
        self._buffer: deque[Event] = deque()
        self._lost = 0
        self._lockdown_unsaved = self._state_unsaved = False
        self._lockdown_retry_at = -math.inf
        self._retry_at = self._prune_at = -math.inf
        self._epoch = clock.wall() - clock.now()

    @property
    def trouble(self) -> str | None:
        return self._lockdown_worker.trouble or self._worker.trouble

    def note(self, event: Event) -> None:
        if event.event in ("lockdown_started", "lockdown_ended"):
            self._lockdown_unsaved, self._lockdown_retry_at = True, -math.inf
        if event.event == "prompt":
            return
        if len(self._buffer) < MOST_BUFFERED:
            self._buffer.append(event)
        else:
            self._lost += 1

    def tick(self) -> None:
        self._save_what_waits()
        if self._is_free and self._clock.now() >= self._prune_at:
            self._prune_at = self._clock.now() + PRUNE_SECONDS
            self._note_roster_age()
            days, date = self.log_days, self._sure_date()
            self._worker.do(
                lambda store: store.log.prune(days, date), lambda _: None, self._retry_later
            )

    @property
    def _is_free(self) -> bool:
        return not self._worker.backlog and time.monotonic() >= self._retry_at

    def _save_what_waits(self) -> None:
        """The first job of all is to read the saved state."""
        self._save_lockdown()
        if not self._is_free:
            return
        if not self._restored:
            self._worker.do(_load, self._restore, self._retry_later)
        elif self._buffer or self._state_unsaved:
            self._state_unsaved = False
            state = {**self._machine.saved(), _SURE_DATE: self._sure_date()}
            save = partial(_save, list(self._buffer), state)
            self._worker.do(save, self._saved, self._retry_later)

    def settle(self) -> None:
        """Wait a little for the disk to catch up. Only while the door is locked."""
        give_up = time.monotonic() + PATIENCE
        self._retry_at = -math.inf
        self._lockdown_retry_at = -math.inf
        while time.monotonic() < give_up:
            self._save_what_waits()
            if not (self._worker.backlog or self._lockdown_worker.backlog):
                return
            self._loop.run_posted(give_up - time.monotonic())

    def close(self) -> None:
        self._note_roster_age()
        self.settle()
        self._lockdown_worker.close()
        self._worker.close(0 if self._worker.backlog else PATIENCE, self._storage.close)

    def _note_roster_age(self) -> None:
        """It changes without an event, so a following door saves it each hour and on stopping."""
        self._state_unsaved = self._machine.roster_age is not None

    def _save_lockdown(self) -> None:
        due = self._lockdown_unsaved and time.monotonic() >= self._lockdown_retry_at
        if due and not self._lockdown_worker.backlog:
            on = bool(self._machine.lockdown)
            self._lockdown_retry_at = time.monotonic() + RETRY_SECONDS
            saved = partial(self._lockdown_saved, on)
            self._lockdown_worker.do(lambda lockdown: lockdown.set(on), saved, lambda: None)

    def _retry_later(self) -> None:
        self._retry_at = time.monotonic() + RETRY_SECONDS

    def _sure_date(self) -> float:
        """A date that has certainly come, so that a wrong clock cannot empty the log.

        Without network time it moves on only by the time that the door has run.
        """
        if self._clock.is_set:
            self._epoch = self._clock.wall() - self._clock.now()
        return min(self._clock.wall(), self._epoch + self._clock.now())

    def _restore(self, loaded: tuple[bool, dict[str, Any]]) -> None:
        lockdown, state = loaded
        self._machine.restore(lockdown, state)
        self._epoch = min(self._epoch, state.get(_SURE_DATE, math.inf) - self._clock.now())
        self._restored = True

    def _lockdown_saved(self, on: bool, _: object) -> None:
        self._lockdown_unsaved = on != self._machine.lockdown

    def _saved(self, count: int) -> None:
        for _ in range(count):
            self._buffer.popleft()
        if lost := self._lost:
            self._lost = 0
            detail = f"{lost} later events were not kept"
            self._machine.announce("log_gap", Reason.STORAGE_FAULT, detail=detail)


def _load(store: Store) -> tuple[bool, dict[str, Any]]:
    return store.lockdown.get(), store.state.all()


def _save(batch: list[Event], state: dict[str, object], store: Store) -> int:
    with store.transaction():
        store.log.append(batch)
        for key, value in state.items():
            store.state.set(key, value)
    return len(batch)
