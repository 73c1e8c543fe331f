"""The control socket's server. `ipc.control` has its messages."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from facelatch.core.events import Event
from facelatch.door.loop import Loop
from facelatch.errors import Refusal
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.ipc.control import Reply, Request
from facelatch.ipc.framing import Decoder, GarbledMessage

MOST_CONNECTIONS = 128
REQUEST_SECONDS = 5.0
_LONGEST_REQUEST = 8192


class Server:
    """Never waits for a client: one that is slow to ask or to listen is dropped."""

    def __init__(self, home: Home, loop: Loop, answer: Callable[[Request], Reply]) -> None:
        self._loop = loop
        self._answer = answer
        self._listener = sockets.listen(home, home.control_socket)
        self._listener.setblocking(False)
        self._asking: dict[socket.socket, Decoder[Request]] = {}
        self._listening: set[socket.socket] = set()
        self._wanting_card: set[socket.socket] = set()
        self._expiry: dict[socket.socket, float] = {}
        loop.watch(self._listener, self._accept)

    def publish(self, event: Event) -> None:
        for connection in list(self._listening):
            self._send(connection, Reply(event=event))

    def capture(self, card: str) -> bool:
        """Hand the card to whoever is waiting for one. False if nobody is."""
        waiting = list(self._wanting_card)
        for connection in waiting:
            self._reply(connection, Reply(card=card))
        return bool(waiting)

    def tick(self) -> None:
        now = time.monotonic()
        for connection in [each for each, expiry in self._expiry.items() if now >= expiry]:
            self._reply(connection, Reply())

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
            self._asking[connection] = Decoder(Request, _LONGEST_REQUEST)
            self._expiry[connection] = time.monotonic() + REQUEST_SECONDS
            self._loop.watch(connection, partial(self._read, connection))

    def _read(self, connection: socket.socket) -> None:
        try:
            decoder = self._asking[connection]
            decoder.read_from(connection)
            request = decoder.next()
        except GarbledMessage:
            self._reply(connection, Reply(error="The door did not understand the request"))
        except (OSError, KeyError):  # It has gone, or has spoken out of turn.
            self._drop(connection)
        else:
            if request:
                del self._asking[connection]
                self._serve(connection, request)

    def _serve(self, connection: socket.socket, request: Request) -> None:
        if request.command == "capture_card":
            self._wanting_card.add(connection)
            self._expiry[connection] = request.sent + (request.seconds or 0)
        elif request.command != "events":
            try:
                self._reply(connection, self._answer(request))
            except Refusal as refusal:
                self._reply(connection, Reply(refused=refusal.reason))
        elif len(self._listening) < MOST_CONNECTIONS:
            del self._expiry[connection]
            self._listening.add(connection)
            self._send(connection, Reply())
        else:
            self._drop(connection)

    def _reply(self, connection: socket.socket, reply: Reply) -> None:
        self._send(connection, reply)
        self._drop(connection)

    def _send(self, connection: socket.socket, reply: Reply) -> None:
        try:
            connection.sendall(reply.line())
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
