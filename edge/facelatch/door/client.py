"""Talks to the running door. Calls block, for a bounded time, and may come from any thread."""

import json
import socket
import time
from contextlib import suppress
from typing import Any, Self

from facelatch.core.events import Event, Status
from facelatch.errors import FacelatchError, Refusal
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.reasons import Reason


class DoorUnavailable(FacelatchError):
    """The door is not running, or does not answer."""


class DoorClient:
    """`actor` names who asks, for the log. The door logs these actions itself."""

    def __init__(self, home: Home, timeout: float = 3.0) -> None:
        self.home = home
        self.timeout = timeout

    def status(self) -> Status:
        return Status(**self._ask("status"))

    def unlock(self, actor: str) -> bool:
        """Unlock for the usual time. False in a dry run or a test; a `Refusal` in lockdown."""
        return bool(self._ask("unlock", actor=actor))

    def lock(self, actor: str) -> Status:
        return Status(**self._ask("lock", actor=actor))

    def lockdown(self, on: bool, actor: str) -> None:
        """See `facelatch.door.remote.set_lockdown` for one that needs no running door."""
        self._ask("lockdown", on=on, actor=actor)

    def hold_shut(self, seconds: float, actor: str) -> None:
        """For up to 10 minutes, report `would_unlock` in place of unlocking; 0 ends that.

        Failed visits do not count meanwhile, and the exit button still works.
        """
        self._ask("hold_shut", seconds=seconds, actor=actor)

    def capture_card(self, timeout: float = 30.0) -> str | None:
        """The next card at the reader, which opens nothing; None if none comes in time."""
        card: str | None = self._ask("capture_card", wait=timeout, seconds=timeout)
        return card

    def events(self) -> "EventStream":
        """Every event from now on. A reader that falls far behind is dropped."""
        stream = EventStream(self._send("events"))
        stream.read_line(self.timeout)
        return stream

    def _send(self, command: str, **arguments: object) -> socket.socket:
        request = {"command": command, "sent": time.monotonic(), **arguments}
        try:
            connection = sockets.connect(self.home.control_socket, self.timeout)
            connection.sendall(json.dumps(request).encode() + b"\n")
        except OSError as error:
            if isinstance(error, PermissionError):
                self.home.check_access()
            raise DoorUnavailable("The door is not running; start it") from error
        return connection

    def _ask(self, command: str, wait: float = 0.0, **arguments: object) -> Any:
        with EventStream(self._send(command, **arguments)) as stream:
            line = stream.read_line(self.timeout + wait)
        if line is None:
            raise DoorUnavailable("The door does not answer; restart it")
        reply = json.loads(line)
        if "refused" in reply:
            raise Refusal(Reason(reply["refused"]))
        if "error" in reply:
            raise FacelatchError(reply["error"])
        return reply["result"]


class EventStream:
    """Iterate, or call `get` with a timeout. `close` may come from another thread."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._buffer = b""

    def get(self, timeout: float | None = None) -> Event | None:
        """The next event, or None after `timeout`. Raises `DoorUnavailable` at the end."""
        line = self.read_line(timeout)
        return None if line is None else Event.from_json(line)

    def read_line(self, timeout: float | None) -> bytes | None:
        while b"\n" not in self._buffer:
            try:
                self._connection.settimeout(timeout)
                data = self._connection.recv(65536)
            except (TimeoutError, BlockingIOError):
                return None
            except OSError:
                data = b""
            if not data:
                raise DoorUnavailable("The door has stopped")
            self._buffer += data
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line

    def close(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        self._connection.close()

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
