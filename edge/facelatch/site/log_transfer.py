"""Carries each door's log to the office, through the server's log stream.

The door's own log is the queue. The office says how far it has saved, and the door sends on from
there, so nothing depends on the server keeping its store. The office's log drops repeats.
"""

import asyncio
import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import nats.errors
import nats.js.errors

from facelatch.errors import FacelatchError
from facelatch.site import subjects
from facelatch.site.connection import Connection
from facelatch.site.crypto import Channel
from facelatch.site.state import SiteState
from facelatch.store import Store
from facelatch.store.log import DoorEntry

_MOST_BATCHES_IN_FLIGHT = 20
#: A door sends again if the office has saved nothing more for this long.
_RESEND_SECONDS = 5.0
_FETCH_SECONDS = 10.0

logger = logging.getLogger(__name__)


class LogSender:
    """The door's end, for one connection."""

    def __init__(self, store: Store, connection: Connection, channel: Channel) -> None:
        self._store = store
        self._connection = connection
        self._channel = channel
        self.origin = store.log.chain.origin()
        self._newest_at_joining: int = SiteState(store).records.get("log_at_joining", 0)
        #: The id of the last entry that the office has saved; None until it has said.
        self._saved: int | None = None
        #: The id of the last entry of each batch that was sent since.
        self._in_flight: list[int] = []
        self._last_progress = 0.0
        self._attempt = ""

    @property
    def waiting(self) -> bool:
        return bool(self._in_flight)

    def office_has_saved(self, entry_id: int, entry_time: float) -> None:
        now = time.monotonic()
        # An entry that this log never had means that the door's card was put back from an image.
        own = self._store.log.outgoing(entry_id - 1, 1)
        is_ours = bool(own) and (own[0].id > entry_id or own[0].time == entry_time)
        saved = entry_id if is_ours else 0
        if saved != self._saved:
            self._last_progress = now
        self._saved = saved
        self._in_flight = [last for last in self._in_flight if last > saved]
        if not self._attempt or (self.waiting and now - self._last_progress > _RESEND_SECONDS):
            self._in_flight.clear()
            self._attempt = os.urandom(6).hex()  # Else the server would drop it as a repeat.

    async def send_new(self) -> None:
        # The connection stays up without the stream, since a lockdown needs none.
        with suppress(nats.js.errors.Error, nats.errors.TimeoutError):
            await self._send_batches()

    async def _send_batches(self) -> None:
        while self._saved is not None and len(self._in_flight) < _MOST_BATCHES_IN_FLIGHT:
            after = max([self._saved, *self._in_flight])
            if self._store.log.newest() <= after or not (
                entries := self._store.log.outgoing(after)
            ):
                return
            batch = {
                "origin": self.origin,
                "after": after,
                "newest_at_joining": self._newest_at_joining,
                "entries": entries,
            }
            door_id, last = self._channel.door_id, entries[-1].id
            await self._connection.jetstream.publish(
                subjects.log(door_id),
                self._channel.seal("log", batch),
                headers={"Nats-Msg-Id": f"{door_id}-{self._attempt}-{after}-{last}"},
            )
            if not self.waiting:
                self._last_progress = time.monotonic()
            self._in_flight.append(last)


class LogReceiver:
    """The office's end."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._state = SiteState(store)
        self._keys = self._state.keys()

    def saved_through(self, door_id: str, origin: str | None) -> tuple[int, float]:
        """The id and time of the entry up to which the office has all of this log."""
        known_origin, entry_id, moment = self._state.records.get(f"log/{door_id}", (None, 0, 0))
        return (entry_id, moment) if known_origin == origin else (0, 0)

    async def run(self, connection: Connection) -> None:
        stream = await connection.jetstream.pull_subscribe(
            subjects.log("*"), "office", subjects.LOG_STREAM
        )
        while True:
            with suppress(TimeoutError):
                for message in await stream.fetch(1, _FETCH_SECONDS):
                    door_id = message.subject.rpartition(".")[2]
                    await asyncio.to_thread(self._save_or_drop, door_id, message.data)
                    await message.ack()

    def _save_or_drop(self, door_id: str, sealed: bytes) -> None:
        """What is dropped is sent again, since the door is not told that it was saved."""
        try:
            self.save(door_id, self._keys.channel(door_id).open("log", sealed))
        except (FacelatchError, OSError, ValueError, TypeError, KeyError, IndexError) as error:
            logger.warning("Could not save a door's log entries: %s", error)

    def save(self, door_id: str, batch: dict[str, Any]) -> None:
        entries = [DoorEntry(*entry) for entry in batch["entries"]]
        with self._store.transaction():
            if not (door := self._state.joined().get(door_id)):
                return
            if batch["after"] > self.saved_through(door_id, batch["origin"])[0]:
                return  # An earlier batch was lost.
            self._append(door, entries, batch["newest_at_joining"])
            self._state.records.set(
                f"log/{door_id}", (batch["origin"], entries[-1].id, entries[-1].time)
            )

    def _append(self, door: str, entries: Sequence[DoorEntry], newest_at_joining: int) -> None:
        """Each entry by a pass with limited uses spends one, the first time that it arrives."""
        admitted = {e.person_uid for e in entries if e.event == "unlocked" and e.person_uid}
        people = self._store.roster.people(admitted)
        limited = {uid for uid, person in people.items() if person["uses_left"]}
        if not limited:
            self._store.log.append_from(door, entries)
            return
        for entry in entries:
            is_new = self._store.log.append_from(door, [entry])
            spends = entry.event == "unlocked" and entry.id > newest_at_joining
            if is_new and spends and entry.person_uid and entry.person_uid in limited:
                self._store.people.spend_use(self._store.people.identity(entry.person_uid))
