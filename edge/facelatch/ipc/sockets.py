"""Unix sockets in the home, for the home's owner alone."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facelatch.home import Home

_LONGEST_ADDRESS = 100


def listen(home: Home, path: Path) -> socket.socket:
    """Listen at `path`, in place of whatever an earlier process left there."""
    server = socket.socket(socket.AF_UNIX)
    with home.as_owner(), _address(path) as address:
        path.unlink(missing_ok=True)
        server.bind(address)
        path.chmod(0o600)
    server.listen(64)
    return server


def connect(path: Path, timeout: float) -> socket.socket:
    """Raises `OSError` if nothing listens there."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(timeout)
        with _address(path) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A name for `path` that is short enough for a socket, however deep the home lies."""
    if len(bytes(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
