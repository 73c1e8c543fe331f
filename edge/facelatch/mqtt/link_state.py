"""Whether the bridge is connected to the broker, for other processes to show.

The bridge keeps its latest words in a file, which it holds locked. The words of a bridge that has
ended, however it ended, are therefore never taken for current.
"""

import fcntl
import os
from contextlib import suppress
from typing import NamedTuple

from facelatch.home import Home

STATE_FILE = "mqtt-state"
CONNECTED = "Connected to "


class LinkState(NamedTuple):
    connected: bool
    #: Which broker it is connected to, or why it is not.
    words: str


def link_state(home: Home) -> LinkState:
    with suppress(FileNotFoundError), (home.path / STATE_FILE).open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            words = file.read().decode(errors="replace") or "Connecting"
            return LinkState(words.startswith(CONNECTED), words)
    return LinkState(False, "The bridge is not running; start the service facelatch-mqtt")


class LinkStateFile:
    """The bridge's side. A disk that cannot be written does not stop the bridge."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._descriptor: int | None = None
        self._written: str | None = None

    def write(self, words: str) -> None:
        if words == self._written:
            return
        with suppress(OSError):
            if self._descriptor is None:
                with self._home.as_owner():
                    path = self._home.path / STATE_FILE
                    self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.ftruncate(self._descriptor, 0)
            os.pwrite(self._descriptor, words.encode(errors="replace"), 0)
            self._written = words

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
