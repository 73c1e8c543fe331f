"""The control socket: one JSON request a connection, then a reply or a stream of events."""

import json
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from facelatch.core.events import Event
from facelatch.door.loop import Loop
from facelatch.errors import Refusal
from facelatch.home import Home
from facelatch.ipc import sockets

MOST_CONNECTIONS = 128
REQUEST_SECONDS = 5.0
_LONGEST_REQUEST = 8192


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    command: Literal["status", "unlock", "lock", "lockdown", "hold_shut", "capture_card", "events"]
    #: On the monotonic clock.
    sent: float
    actor: str = Field("", max_length=500)
    on: bool = True
    seconds: float = Field(0, ge=0, le=86400)


class Server:
    """Never waits for a client: one that is slow to ask or to listen is dropped."""

    def __init__(self, home: Home, loop: Loop, answer: Callable[[Request], object]) -> None:
        self._loop = loop
        self._answer = answer
        self._listener = sockets.listen(home, home.control_socket)
        self._listener.setblocking(False)
        self._asking: dict[socket.socket, bytes] = {}
        self._listening: set[socket.socket] = set()
        self._wanting_card: set[socket.socket] = set()
        self._expiry: dict[socket.socket, float] = {}
        loop.watch(self._listener, self._accept)

    def publish(self, event: Event) -> None:
        for connection in list(self._listening):
            self._send(connection, event.to_json())

    def capture(self, card: str) -> bool:
        """Hand the card to whoever is waiting for one. False if nobody is."""
        waiting = list(self._wanting_card)
        for connection in waiting:
            self._reply(connection, result=card)
        return bool(waiting)

    def tick(self) -> None:
        now = time.monotonic()
        for connection in [each for each, expiry in self._expiry.items() if now >= expiry]:
            self._reply(connection, result=None)

    def close(self) -> None:
        for connection in [*self._expiry, *self._listening]:
            self._drop(connection)
        self._loop.forget(self._listener)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            connection, _ = self._listener.accept()
            connection.setblocking(False)
            if len(self._expiry) >= MOST_CONNECTIONS:
                self._drop(next(iter(self._expiry)))
            self._asking[connection] = b""
            self._expiry[connection] = time.monotonic() + REQUEST_SECONDS
            self._loop.watch(connection, partial(self._read, connection))

    def _read(self, connection: socket.socket) -> None:
        data = b""
        with suppress(OSError):
            data = connection.recv(_LONGEST_REQUEST)
        if not data or connection not in self._asking:
            self._drop(connection)
            return
        text = self._asking[connection] = self._asking[connection] + data
        if text.endswith(b"\n") or len(text) > _LONGEST_REQUEST:
            del self._asking[connection]
            self._serve(connection, text)

    def _serve(self, connection: socket.socket, text: bytes) -> None:
        try:
            request = Request.model_validate_json(text)
        except ValidationError:
            self._reply(connection, error="The door did not understand the request")
            return
        if request.command == "capture_card":
            self._wanting_card.add(connection)
            self._expiry[connection] = request.sent + request.seconds
        elif request.command != "events":
            try:
                self._reply(connection, result=self._answer(request))
            except Refusal as refusal:
                self._reply(connection, refused=refusal.reason)
        elif len(self._listening) < MOST_CONNECTIONS:
            del self._expiry[connection]
            self._listening.add(connection)
            self._send(connection, "{}")
        else:
            self._drop(connection)

    def _reply(self, connection: socket.socket, **reply: object) -> None:
        self._send(connection, json.dumps(reply))
        self._drop(connection)

    def _send(self, connection: socket.socket, line: str) -> None:
        try:
            connection.sendall(f"{line}\n".encode())
        except OSError:
            self._drop(connection)

    def _drop(self, connection: socket.socket) -> None:
        if connection.fileno() >= 0:
            self._loop.forget(connection)
            connection.close()
        self._asking.pop(connection, None)
        self._expiry.pop(connection, None)
        self._listening.discard(connection)
        self._wanting_card.discard(connection)
