"""The one framing of every socket: a typed message is a line of JSON."""

import re
import socket
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar

import msgspec

Incoming = TypeVar("Incoming")
_CHUNK = 65536


class GarbledMessage(ConnectionError):
    """The other end sent something that is not one of its messages."""


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class Message(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag=_snake_case
):
    """Fields may hold dataclasses, enums, bytes and sections of the settings."""

    def line(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=_plain) + b"\n"


def _plain(value: Any) -> object:
    """A section of the settings, or one of NumPy's numbers."""
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else value.item()


def _section(kind: Any, value: object) -> object:
    return kind.model_validate(value, strict=False)


class Decoder(Generic[Incoming]):
    """Turns bytes into messages as they arrive. `kinds` is a message class, or a union of them."""

    def __init__(self, kinds: Any, longest: int = _CHUNK) -> None:
        self._decoder = msgspec.json.Decoder(kinds, dec_hook=_section)
        self._longest = longest
        self._buffer = b""

    def read_from(self, connection: socket.socket) -> None:
        """Take what has arrived. Raises `ConnectionError` if the other end has gone."""
        if not (data := connection.recv(_CHUNK)):
            raise ConnectionError("The other end has gone")
        self._buffer += data

    def next(self) -> Incoming | None:
        """The next whole message, if there is one. Raises `GarbledMessage`."""
        line, whole, rest = self._buffer.partition(b"\n")
        if len(line) > self._longest:
            raise GarbledMessage("A message was too long")
        if not whole:
            return None
        self._buffer = rest
        try:
            message: Incoming = self._decoder.decode(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise GarbledMessage(str(error)) from error
        return message


class Channel(Generic[Incoming]):
    """A connection for a thread that may wait. `close` may come from another thread."""

    def __init__(self, connection: socket.socket, kinds: Any, longest: int = _CHUNK) -> None:
        self._connection = connection
        self._decoder = Decoder[Incoming](kinds, longest)

    def send(self, message: Message) -> None:
        self._connection.sendall(message.line())

    def receive(self, timeout: float | None = None) -> Incoming | None:
        """The next message, or None after `timeout` without data. Raises `OSError` at the end."""
        usual = self._connection.gettimeout()
        self._connection.settimeout(timeout)
        try:
            while (message := self._decoder.next()) is None:
                self._decoder.read_from(self._connection)
        except (TimeoutError, BlockingIOError):
            message = None
        self._connection.settimeout(usual)
        return message

    def close(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
