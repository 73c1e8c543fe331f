"""The link: the one process of a home that talks to the site's server.

It reaches the door only as any other client does, so nothing that it does can delay a relock.
"""

import asyncio
import fcntl
import logging
import os
import random
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Protocol

import msgspec

from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.settings import Settings, SettingsError, load_settings
from facelatch.site.link_client import LinkAnswer, LinkRequest
from facelatch.site.linux import release_free_memory, share_one_heap
from facelatch.site.state import SiteState
from facelatch.store import Store

_WATCH_SECONDS = 1.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 2.0
#: A request that lay this long in the socket is refused, since whoever made it has moved on.
_FRESH_SECONDS = 3.0

logger = logging.getLogger(__name__)


class Link(Protocol):
    #: Set once a connection is made, so that its loss is logged but not each failed try.
    was_connected: bool

    async def run_connection(self) -> None: ...
    async def serve_local(self, request: LinkRequest) -> object: ...
    async def close(self) -> None: ...


def run_link(home: Home) -> None:
    """Serve until SIGINT or SIGTERM. It stays off the network while the home is in no site."""

    async def until_signal() -> None:
        task = asyncio.create_task(serve(home))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    share_one_heap()
    asyncio.run(until_signal())


async def serve(home: Home) -> None:
    """Like `run_link`, as a task that runs until it is cancelled."""
    home.create()
    with _sole_link(home):
        while True:
            with Store(home) as store:
                await _serve_until_changed(store)


async def _serve_until_changed(store: Store) -> None:
    settings = _usable_settings(store.home)
    changed = asyncio.create_task(_wait_for_change(store, settings, _identity(store)))
    if not (link := _link_for(store, settings)):
        logger.info('This home is in no site; waiting for "facelatch site create" or "site join"')
        await changed
        return
    listener = sockets.listen(store.home, store.home.site_socket)
    local = await asyncio.start_unix_server(partial(_answer_local, link), sock=listener)
    connected = asyncio.create_task(_stay_connected(link))
    try:
        for ended in (await asyncio.wait([changed, connected], return_when="FIRST_COMPLETED"))[0]:
            ended.result()
    finally:
        local.close()
        changed.cancel()
        connected.cancel()
        await asyncio.gather(changed, connected, return_exceptions=True)
        await link.close()


def _link_for(store: Store, settings: Settings) -> Link | None:
    """Each role's code, and with it `nats`, is loaded only by a home in that role."""
    state = SiteState(store)
    if not state.role():
        return None
    import_module("facelatch.site.connection")  # Says what to install if `nats` is missing.
    if membership := state.membership():
        from facelatch.site.door_link import DoorLink

        return DoorLink(store, membership, settings.site)
    from facelatch.site.office_link import OfficeLink

    return OfficeLink(store, settings)


async def _stay_connected(link: Link) -> None:
    pause, last_fault = _FIRST_RETRY_SECONDS, ""
    while True:
        began = time.monotonic()
        try:
            await link.run_connection()
            pause = _FIRST_RETRY_SECONDS
        except (FacelatchError, OSError) as error:
            if time.monotonic() - began > 2 * _LONGEST_RETRY_SECONDS:
                pause = _FIRST_RETRY_SECONDS
            if str(error) != last_fault or link.was_connected:
                logger.warning("%s", error)
            last_fault, link.was_connected = str(error), False
        # At random, so that the doors do not all return to a restarted server at once.
        await asyncio.sleep(random.uniform(pause / 2, pause))
        pause = min(2 * pause, _LONGEST_RETRY_SECONDS)


async def _wait_for_change(store: Store, settings: Settings, identity: object) -> None:
    """Until the home joins or leaves a site, or gets new site settings or a new database."""
    path, edited = store.home.settings, None
    while not store.replaced() and _identity(store) == identity:
        if path.exists() and edited != (edited := path.stat().st_mtime_ns):
            with suppress(SettingsError):
                if load_settings(store.home).site != settings.site:
                    return
        release_free_memory()
        await asyncio.sleep(_WATCH_SECONDS)


def _identity(store: Store) -> object:
    records = SiteState(store).records
    return records.get("secret"), records.get("membership")


def _usable_settings(home: Home) -> Settings:
    """A slip in the settings file must not keep revocations from a door that still runs."""
    try:
        return load_settings(home)
    except SettingsError:
        if not home.last_good_settings.exists():
            raise
        return load_settings(home, home.last_good_settings)


async def _answer_local(
    link: Link, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    from facelatch.site.connection import outcome_of

    with suppress(OSError, ValueError, msgspec.DecodeError), closing(writer):
        request = msgspec.json.decode(await reader.readline(), type=LinkRequest)
        if time.monotonic() - request.sent < _FRESH_SECONDS:
            writer.write(LinkAnswer(await outcome_of(link.serve_local(request))).line())
            await writer.drain()


@contextmanager
def _sole_link(home: Home) -> Iterator[None]:
    with home.as_owner():
        home.site.mkdir(mode=0o700, exist_ok=True)
    folder = os.open(home.site, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FacelatchError(
                f"A link is already running in {home.path}; stop it first"
            ) from None
        yield
    finally:
        os.close(folder)
