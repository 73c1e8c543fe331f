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
        self._worker = StoreWorker("recorder", storage, loop)
        self._buffer: deque[Event] = deque()
        self._lost = 0
        self._lockdown_unsaved = False
        self._retry_at = self._prune_at = -math.inf
        self._epoch = clock.wall() - clock.now()

    @property
    def trouble(self) -> str | None:
        return self._worker.trouble

    def note(self, event: Event) -> None:
        if event.event in ("lockdown_started", "lockdown_ended"):
            self._lockdown_unsaved, self._retry_at = True, -math.inf
        if event.event == "prompt":
            return
        if len(self._buffer) < MOST_BUFFERED:
            self._buffer.append(event)
        else:
            self._lost += 1

    def tick(self) -> None:
        if self._worker.backlog or time.monotonic() < self._retry_at:
            return
        if not self._restored:
            self._worker.do(_load, self._restore, self._retry_later)
        elif self._lockdown_unsaved:  # By itself, since it can be saved when the log cannot.
            on = bool(self._machine.lockdown)
            saved = partial(self._lockdown_saved, on)
            self._worker.do(lambda store: store.lockdown.set(on), saved, self._retry_later)
        elif self._buffer:
            state = {**self._machine.saved(), _SURE_DATE: self._sure_date()}
            save = partial(_save, list(self._buffer), state)
            self._worker.do(save, self._saved, self._retry_later)
        elif self._clock.now() >= self._prune_at:
            self._prune_at = self._clock.now() + PRUNE_SECONDS
            days, date = self.log_days, self._sure_date()
            self._worker.do(
                lambda store: store.log.prune(days, date), lambda _: None, self._retry_later
            )

    def settle(self) -> None:
        """Wait a little for the disk to catch up. Only while the door is locked."""
        give_up = time.monotonic() + PATIENCE
        self._retry_at = -math.inf
        while time.monotonic() < give_up and self._retry_at < 0:
            if self._restored and not self._buffer:
                return
            self.tick()
            self._loop.run_posted(give_up - time.monotonic())

    def close(self) -> None:
        self.settle()
        self._worker.close(0 if self._worker.backlog else PATIENCE)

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
