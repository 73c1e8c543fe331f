"""The door's latest events, numbered, for pages and scripts that wait for the next one."""

import asyncio
import time
from collections import deque

from facelatch.core.events import Event

KEPT = 500
#: Events hold names, which must not outlast the erasure of a person.
KEPT_SECONDS = 60
POLL_SECONDS = 0.05


class RecentEvents:
    def __init__(self) -> None:
        # Starting from the time keeps numbers rising when the web pages restart.
        self.latest = time.time_ns() // 1_000_000
        self.ended = False
        self._events: deque[tuple[int, float, Event]] = deque(maxlen=KEPT)

    def add(self, event: Event) -> None:
        self._events.append((self.latest + 1, time.monotonic(), event))
        self.latest += 1

    async def after(self, number: int, wait: float) -> tuple[list[Event], int]:
        """The events since `number`, waiting for one if need be, and the next `number`."""
        deadline = time.monotonic() + wait
        while self.latest == number and not self.ended and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        latest, oldest = self.latest, time.monotonic() - KEPT_SECONDS
        fresh = [(at, event) for at, heard, event in self._events.copy() if heard > oldest]
        return [event for at, event in fresh if number < at <= latest], latest
