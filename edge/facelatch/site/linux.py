"""What the link needs of Linux and Python has no call for."""

import asyncio
import ctypes
import fcntl
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_IN_MODIFY = 2
_SIOCGIFADDR = 0x8915
_M_ARENA_MAX = -8

_libc = ctypes.CDLL(None)


def end_with_parent() -> None:
    """Call it in a new child process."""
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def share_one_heap() -> None:
    """Each thread would otherwise keep the most memory that it ever used."""
    _libc.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    _libc.malloc_trim(0)


@contextmanager
def watching_writes(folder: Path) -> Iterator[asyncio.Event]:
    """An event that is set at each write to a file there. Poll too, since Linux may refuse."""
    written, loop = asyncio.Event(), asyncio.get_running_loop()
    if (watcher := _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        yield written
        return

    def on_write() -> None:
        os.read(watcher, 65536)
        written.set()

    _libc.inotify_add_watch(watcher, bytes(folder), _IN_MODIFY)
    loop.add_reader(watcher, on_write)
    try:
        yield written
    finally:
        loop.remove_reader(watcher)
        os.close(watcher)


def interface_addresses() -> list[str]:
    """This machine's IPv4 addresses."""
    addresses = []
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        for _, interface in socket.if_nameindex():
            with suppress(OSError):  # It has no address.
                reply = fcntl.ioctl(probe, _SIOCGIFADDR, interface.encode().ljust(40, b"\0"))
                addresses.append(socket.inet_ntoa(reply[20:24]))
    return addresses
