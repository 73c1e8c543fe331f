"""Talks to the running door. Calls block, for a bounded time, and may come from any thread."""

import re
import time
from contextlib import suppress
from typing import Any, Self

from facelatch.core.claims import FRESH_SECONDS
from facelatch.core.events import Event
from facelatch.core.machine import LONGEST_HOLD
from facelatch.errors import FacelatchError, Refusal
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.ipc.control import Command, Input, Reply, Request
from facelatch.ipc.framing import Channel, GarbledMessage
from facelatch.ipc.status import Status

_ANSWERS = ("unlocked", "would_unlock", "denied", "doorbell", "door_opened", "door_closed")


class DoorUnavailable(FacelatchError):
    """The door is not running, or does not answer."""


class DoorClient:
    """`actor` names who asks, for the log. The door logs these actions itself."""

    def __init__(self, home: Home, timeout: float = 3.0) -> None:
        self.home = home
        self.timeout = timeout

    def status(self) -> Status:
        return self._status("status")

    def unlock(self, actor: str, seconds: float | None = None) -> bool:
        """Unlock for the usual time, or hold the door unlocked for `seconds`, a day at most.

        False in a dry run or a test. Raises `Refusal` in lockdown, or if the lock cannot be held.
        """
        if seconds is not None and not 0 < seconds <= LONGEST_HOLD:
            raise FacelatchError("The door can be held unlocked for a day at most; ask for less")
        return self._ask("unlock", actor=actor, seconds=seconds).unlocked

    def lock(self, actor: str) -> Status:
        return self._status("lock", actor=actor)

    def lockdown(self, on: bool, actor: str) -> None:
        """See `facelatch.door.remote.set_lockdown` for one that needs no running door."""
        self._ask("lockdown", on=on, actor=actor)

    def hold_shut(self, seconds: float, actor: str) -> None:
        """For up to 10 minutes, report `would_unlock` in place of unlocking; 0 ends that.

        Failed visits do not count meanwhile, and the exit button still works.
        """
        self._ask("hold_shut", seconds=seconds, actor=actor)

    def end_pauses(self, actor: str) -> None:
        """End every pause, and forget the failures that led to them."""
        self._ask("end_pauses", actor=actor)

    def roster_confirmed(self) -> None:
        """For a site's link: the office has just said that this door's roster is the newest."""
        self._ask("roster_confirmed")

    def present(self, what: Input, value: str = "") -> Event | None:
        """Play an input to a door with the simulated lock. Returns its answer, if it has one."""
        if what == "card":
            from facelatch.store.cards import parse_card

            value = parse_card(value)
        elif what == "pin" and not re.fullmatch("[0-9]{1,40}", value):
            raise FacelatchError("A PIN has digits and nothing else")
        with self.events() as events:
            self._ask("present", input=what, value=value)
            # Buttons are answered before the reply, and cards and PINs after a look-up.
            while event := events.get(FRESH_SECONDS if value else 0):
                if event.event in _ANSWERS:
                    return event
        return None

    def capture_card(self, timeout: float = 30.0) -> str | None:
        """The next card at the reader, which opens nothing; None if none comes in time."""
        return self._ask("capture_card", wait=timeout, seconds=timeout).card

    def events(self) -> "EventStream":
        """Every event from now on. A reader that falls far behind is dropped."""
        stream = EventStream(self._send("events"))
        stream.get(self.timeout)  # An empty reply says that the door is listening.
        return stream

    def _send(self, command: Command, **fields: Any) -> Channel[Reply]:
        try:
            channel = Channel[Reply](sockets.connect(self.home.control_socket, self.timeout), Reply)
            channel.send(Request(command, time.monotonic(), **fields))
        except OSError as error:
            if isinstance(error, PermissionError):
                self.home.check_access()
            raise DoorUnavailable("The door is not running; start it") from error
        return channel

    def _ask(self, command: Command, wait: float = 0.0, **fields: Any) -> Reply:
        with self._send(command, **fields) as channel:
            reply = _receive(channel, self.timeout + wait)
        if reply is None:
            raise DoorUnavailable("The door does not answer; restart it")
        if reply.refused:
            raise Refusal(reply.refused)
        if reply.error:
            raise FacelatchError(reply.error)
        return reply

    def _status(self, command: Command, **fields: Any) -> Status:
        if status := self._ask(command, **fields).status:
            return status
        raise DoorUnavailable("The door does not answer; restart it")


class EventStream:
    """Iterate, or call `get` with a timeout. `close` may come from another thread."""

    def __init__(self, channel: Channel[Reply]) -> None:
        self._channel = channel

    def get(self, timeout: float | None = None) -> Event | None:
        """The next event, or None after `timeout`. Raises `DoorUnavailable` at the end."""
        reply = _receive(self._channel, timeout)
        return reply.event if reply else None

    def close(self) -> None:
        self._channel.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        with suppress(DoorUnavailable):
            if event := self.get():
                return event
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _receive(channel: Channel[Reply], timeout: float | None) -> Reply | None:
    try:
        return channel.receive(timeout)
    except GarbledMessage as error:
        raise DoorUnavailable("The door is of another release; restart it") from error
    except OSError as error:
        raise DoorUnavailable("The door has stopped") from error
