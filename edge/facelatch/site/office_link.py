"""The link at the office: it publishes the roster, hears the doors, and passes on commands."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from facelatch.errors import FacelatchError
from facelatch.settings import Settings
from facelatch.site import subjects
from facelatch.site.admission import Admission
from facelatch.site.bucket import Bucket, create_streams
from facelatch.site.commands import send_command
from facelatch.site.connection import Connection, Unreachable, connect, wait_for_event
from facelatch.site.crypto import Channel
from facelatch.site.link_client import LinkRequest
from facelatch.site.linux import watching_writes
from facelatch.site.log_transfer import LogReceiver
from facelatch.site.publisher import Publisher
from facelatch.site.recovery import recover_faces, recover_from
from facelatch.site.reports import Condition, Report
from facelatch.site.roster import Version
from facelatch.site.server import (
    ServerProcess,
    listen_address,
    office_user,
    servers_of,
    write_accounts,
    write_server_key,
)
from facelatch.site.state import OFFICE_ID, SERVER_ID, SiteState
from facelatch.store import Store
from facelatch.system.instance import is_running

_POLL_SECONDS = 1.0
#: So that a burst of writes is looked at once.
_GATHER_SECONDS = 0.01
_CHECK_SECONDS = 5.0
_PRUNE_SECONDS = 3600.0
#: How long a restored office waits to hear from every door before it publishes.
RESTORED_WAIT_SECONDS = 30.0
#: After this many failures in a row, the office's own server is restarted.
_FAILURES_BEFORE_RESTART = 3
_UNHEARD = (
    "Not heard from since the office was restored, so revocations made after the backup may be "
    "missing; remove again any door that you had removed"
)

logger = logging.getLogger(__name__)


class _Heard(NamedTuple):
    """A door's last report. Times are by the monotonic clock."""

    time: float
    version: Version
    #: When it last had the newest roster.
    confirmed: float | None
    condition: Condition


class OfficeLink:
    was_connected = False

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._log_days = settings.door.log_days
        self._state = SiteState(store)
        self._keys = self._state.keys()
        self._servers = servers_of(self._state, settings.site, for_doors=False)
        self._server = None
        if self._servers.run_by_office:
            listen = listen_address(self._state, settings.site)
            self._server = ServerProcess(store.home, listen)
        self._publisher = Publisher(store)
        self._log = LogReceiver(store)
        self._admission = Admission(store, settings.site)
        self._connection: Connection | None = None
        self._failures = 0
        #: The token that each door's next report must carry, so that an old one cannot be replayed.
        self._tokens: dict[str, str] = {}
        self._heard: dict[str, _Heard] = {}
        self._recovering = asyncio.Lock()
        #: The doors that have been asked for awaited faces since the last recovery.
        self._asked_for_faces: set[str] = set()
        self._era_noted = False
        self._unheard_since_restore: set[str] = set()
        # A door may have been removed since the backup, and only the other doors can say so.
        restored = self._state.may_be_behind()
        self._wait_for_doors_until = time.monotonic() + RESTORED_WAIT_SECONDS if restored else None

    async def run_connection(self) -> None:
        """Serve over one connection, until it fails."""
        await self._ensure_server()
        await asyncio.to_thread(self._publisher.refresh)
        self._failures += 1
        user, inbox = office_user(self._keys), subjects.inbox(OFFICE_ID)
        async with connect(self._servers, user, self._keys.password, inbox) as connection:
            await create_streams(connection, self._servers)
            await connection.answer(subjects.report("*"), self._channel_of, self._hear)
            admission = self._admission
            await connection.answer(subjects.join("*"), admission.channel_of, admission.handle)
            logger.info("Connected to the site's server")
            self.was_connected = True
            self._connection = connection
            try:
                with watching_writes(self._store.home.path) as written:
                    await connection.run(
                        self._publish(connection, written),
                        self._log.run(connection),
                        self._recover_faces(connection),
                        self._prune_log(),
                    )
            finally:
                self._connection = None

    async def serve_local(self, request: LinkRequest) -> object:
        """Answer `Site`: how the doors are doing, or a command for some of them."""
        if request.name == "doors":
            silent = Condition(None, 0, _UNHEARD, "").described(None, None, False)
            described = {door_id: self._describe(heard) for door_id, heard in self._heard.items()}
            return dict.fromkeys(self._unheard_since_restore, silent) | described
        if not self._connection:
            raise Unreachable(
                "The office has no connection to the site's server; see its link's log"
            )
        channel = self._keys.channel(request.door_id)
        return await send_command(self._connection, channel, request.name, **request.details)

    async def close(self) -> None:
        if self._server:
            await self._server.stop()

    async def _ensure_server(self) -> None:
        self._update_accounts()
        if self._server and self._failures >= _FAILURES_BEFORE_RESTART:
            await self._server.stop()
            self._failures = 0
        if self._server and not self._server.running:
            write_server_key(self._store.home, self._state)
            await self._server.start()

    def _update_accounts(self) -> None:
        # On a full disk, a removed door keeps its account for now, but gets no key to anything new.
        with suppress(OSError):
            if write_accounts(self._store.home, self._state) and self._server:
                self._server.reload()

    async def _publish(self, connection: Connection, written: asyncio.Event) -> None:
        bucket = Bucket(connection, self._keys, self._publisher)
        await bucket.load()
        self._update_accounts()
        next_check = time.monotonic() + _CHECK_SECONDS
        while True:
            if self._publisher.may_have_changed():
                await asyncio.to_thread(self._publisher.refresh)
                self._update_accounts()
            edition = self._publisher.edition
            if edition is not bucket.edition and not self._waiting_for_doors():
                await bucket.publish(edition)
                self._failures = 0
            if bucket.edition and self._heard and not self._era_noted:
                self._era_noted = True
                with suppress(OSError):  # On a full disk, the earlier era serves as well.
                    self._state.note_caught_up(bucket.edition.version.era)
                self._update_accounts()
            busy = await bucket.work_a_little()
            if self._publisher.unconfirmed:
                await self._confirm_erasures(bucket)
            if time.monotonic() >= next_check:
                await bucket.check()
                self._update_accounts()  # Invitations run out.
                next_check = time.monotonic() + _CHECK_SECONDS
            if not busy:
                await wait_for_event(written, _POLL_SECONDS)
                await asyncio.sleep(_GATHER_SECONDS)

    def _waiting_for_doors(self) -> bool:
        if self._wait_for_doors_until and not self._recovering.locked():
            unheard = self._publisher.edition.indexes.keys() - self._heard.keys()
            if not unheard or time.monotonic() >= self._wait_for_doors_until:
                self._wait_for_doors_until = None
                self._unheard_since_restore = unheard
        return self._wait_for_doors_until is not None

    async def _confirm_erasures(self, bucket: Bucket) -> None:
        edition = self._publisher.edition
        current = {key for key, heard in self._heard.items() if heard.version == edition.version}
        if bucket.edition is edition and bucket.holds_nothing_old:
            current.add(SERVER_ID)
        if holders := current & self._publisher.unconfirmed:
            await asyncio.to_thread(self._publisher.confirm_erasures, holders, edition)

    async def _recover_faces(self, connection: Connection) -> None:
        while True:
            for door_id in self._heard.keys() - (asked := self._asked_for_faces):
                with suppress(FacelatchError, OSError):  # It is asked again.
                    await recover_faces(door_id, connection, self._store)
                    asked.add(door_id)
            await asyncio.sleep(_POLL_SECONDS)

    async def _prune_log(self) -> None:
        """A running door prunes the log itself, but the office may not be one."""
        while True:
            await asyncio.sleep(_PRUNE_SECONDS)
            if not is_running(self._store.home):
                with suppress(FacelatchError, OSError):
                    await asyncio.to_thread(self._store.log.prune, self._log_days)

    def _channel_of(self, door_id: str) -> Channel | None:
        """Only a door that once joined has the key, even if this office has forgotten it."""
        known = door_id in self._publisher.edition.indexes
        forgotten = not known and self._state.may_be_behind() and not self._is_removed(door_id)
        return self._keys.channel(door_id) if known or forgotten else None

    def _is_removed(self, door_id: str) -> bool:
        door = self._state.doors().get(door_id)
        return door is not None and door.state == "removed"

    async def _hear(self, door_id: str, values: Any) -> object:
        report = Report.from_json(values)
        version, condition = Version(*report.version), report.condition
        counted = report.token is not None and report.token == self._tokens.get(door_id)
        self._tokens[door_id] = token = os.urandom(12).hex()
        if counted and (fault := await self._recover_if_ahead(door_id, version)):
            condition = msgspec.structs.replace(condition, problem=fault)
        current = version == self._publisher.edition.version
        if counted and door_id in self._publisher.edition.indexes:
            now, before = time.monotonic(), self._heard.get(door_id)
            confirmed = now if current else before.confirmed if before else None
            self._heard[door_id] = _Heard(now, version, confirmed, condition)
        return {
            "token": token,
            "counted": counted,
            "current": current,
            "log_saved": self._log.saved_through(door_id, report.log_origin),
        }

    async def _recover_if_ahead(self, door_id: str, version: Version) -> str | None:
        """Take over what a door has and this office lacks. Returns why that failed, if it did."""
        if version.is_in(self._publisher.edition.history):
            return None
        async with self._recovering:
            try:
                if self._connection and not version.is_in(self._publisher.edition.history):
                    await recover_from(door_id, self._connection, self._store, self._publisher)
                    self._asked_for_faces = set()
            except (FacelatchError, OSError) as error:
                return f"It has a newer roster than the office, which cannot take it. {error}"
        return None

    def _describe(self, heard: _Heard) -> object:
        now, current = time.monotonic(), heard.version == self._publisher.edition.version
        confirmed = heard.confirmed and now - heard.confirmed
        return heard.condition.described(now - heard.time, confirmed, current)
