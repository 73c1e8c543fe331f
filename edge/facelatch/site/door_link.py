"""The link at a door that follows: it takes the roster, reports, and serves the office."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from facelatch.door.client import DoorClient, DoorUnavailable
from facelatch.door.feed import following, status_of
from facelatch.errors import FacelatchError
from facelatch.settings.site import SiteSettings
from facelatch.site import subjects
from facelatch.site.commands import Commands
from facelatch.site.connection import Connection, NoAccount, Unreachable, connect, wait_for_event
from facelatch.site.crypto import NotAuthentic, password_from, to_bytes
from facelatch.site.follower import Follower, PieceMissing
from facelatch.site.link_client import LinkRequest
from facelatch.site.log_transfer import LogSender
from facelatch.site.reports import Condition, Report
from facelatch.site.server import door_user, servers_at_door
from facelatch.site.state import Membership
from facelatch.store import Store

REPORT_SECONDS = 10.0
#: Between tries, while something is still to be done.
_RETRY_SECONDS = 1.0
#: Reports wait this long, so that a burst of events makes one and the log has caught up.
_GATHER_SECONDS = 0.2
_SENDING_SECONDS = 0.5
#: How long a restored office may take over this door's roster and faces.
_RECOVERY_SECONDS = 300.0

logger = logging.getLogger(__name__)


class DoorLink:
    was_connected = False

    def __init__(self, store: Store, membership: Membership, settings: SiteSettings) -> None:
        self._store = store
        self._home = store.home
        self._membership = membership
        self._servers = servers_at_door(membership.servers, settings)
        self._channel = membership.channel()
        self._follower = Follower(store, self._channel)
        self._loop = asyncio.get_running_loop()
        self._commands = Commands(self._home, self._follower, self._show_prompt)
        self._report_due = asyncio.Event()
        self._roster_due = asyncio.Event()
        self._faces_due = asyncio.Event()
        #: An index that arrived by itself, and so need not be fetched.
        self._announced: bytes | None = None
        self._prompt = ""
        self._connection_fault = ""
        #: By task, what keeps the door from holding all that it should.
        self._problems = {"roster": "", "faces": ""}
        self._last_heard: float | None = None
        self._last_confirmed: float | None = None
        self._is_current = False

    async def run_connection(self) -> None:
        """Serve over one connection, until it fails."""
        try:
            try:
                await self._serve()
            except NoAccount:
                await self._introduce_self()
        except FacelatchError as error:
            self._connection_fault = str(error)
            raise

    async def _introduce_self(self) -> None:
        """Tell an office that was restored from before this door joined about the door."""
        membership, channel = self._membership, self._channel
        account = (membership.returning_user, membership.returning_password)
        async with connect(self._servers, *account, subjects.inbox(channel.door_id)) as connection:
            await self._answer_commands(connection)
            subject = subjects.report(channel.door_id)
            answer = await connection.ask(subject, channel, await self._make_report(None, None))
            report = await self._make_report(answer["token"], None)
            await connection.run(connection.ask(subject, channel, report, _RECOVERY_SECONDS))

    async def _answer_commands(self, connection: Connection) -> None:
        subject = subjects.command(self._channel.door_id)
        await connection.answer(subject, lambda _: self._channel, self._commands.handle)

    async def _serve(self) -> None:
        door_id, password = self._membership.door_id, password_from(to_bytes(self._membership.key))
        inbox = subjects.inbox(door_id)
        async with connect(self._servers, door_user(door_id), password, inbox) as connection:
            logger.info("Connected to the site's server")
            self.was_connected, self._connection_fault = True, ""
            await connection.client.subscribe(subjects.index(door_id), cb=self._on_index)
            await self._answer_commands(connection)
            try:
                with following(self._home, lambda _: self._wake_reporter()):
                    await connection.run(
                        self._follow_roster(connection),
                        self._fetch_faces(connection),
                        self._report(connection),
                        self._watch_log(),
                    )
            finally:
                self._is_current = False

    async def serve_local(self, request: LinkRequest) -> object:
        """Answer `Site`, which at a door asks only how the door is doing."""
        now = time.monotonic()
        heard, confirmed = (at and now - at for at in (self._last_heard, self._last_confirmed))
        condition, heard = await self._condition(), None if self._connection_fault else heard
        return {self._membership.door_id: condition.described(heard, confirmed, self._is_current)}

    async def close(self) -> None:
        """A door's link holds nothing but its connection."""

    async def _on_index(self, message: Any) -> None:
        self._announced = message.data
        self._roster_due.set()

    async def _follow_roster(self, connection: Connection) -> None:
        while True:
            sealed, self._announced = self._announced, None
            try:
                sealed = sealed or await connection.get(subjects.index(self._channel.door_id))
                if sealed and await self._follower.take(sealed, connection.get):
                    self._faces_due.set()
                    # Not at once, since the office may still be sending to the other doors.
                    self._loop.call_later(_SENDING_SECONDS, self._report_due.set)
                self._note_problem("roster", "")
            except PieceMissing:
                pass  # The next report shows that the door is behind, and brings it back here.
            except (FacelatchError, OSError) as error:
                self._note_problem("roster", str(error))
            await self._roster_due.wait()
            self._roster_due.clear()

    async def _fetch_faces(self, connection: Connection) -> None:
        while True:
            try:
                while await self._follower.fetch_some_faces(connection.get):
                    self._report_due.set()
                self._note_problem("faces", "")
            except (FacelatchError, OSError) as error:
                self._note_problem("faces", str(error))
            if self._follower.faces_missing:
                failing = self._problems["faces"] and self._store.faces.installed()
                await wait_for_event(self._faces_due, REPORT_SECONDS if failing else _RETRY_SECONDS)
            else:
                await self._faces_due.wait()
                self._faces_due.clear()

    async def _report(self, connection: Connection) -> None:
        log = LogSender(self._store, connection, self._channel)
        subject, token = subjects.report(self._channel.door_id), None
        while True:
            await log.send_new()
            report = await self._make_report(token, log.origin)
            asked = time.monotonic()
            try:
                answer = await connection.ask(subject, self._channel, report)
            except (Unreachable, NotAuthentic):
                self._is_current = False
                await connection.client.flush(3)  # Fails if it is the server that is silent.
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            token, self._is_current, self._last_heard = answer["token"], answer["current"], asked
            log.office_has_saved(*answer["log_saved"])
            if self._is_current:
                self._last_confirmed = asked
                with suppress(DoorUnavailable):
                    await asyncio.to_thread(DoorClient(self._home).roster_confirmed)
            else:
                self._roster_due.set()
            if answer["counted"]:
                await log.send_new()
                settled = self._is_current and not log.waiting
                await wait_for_event(
                    self._report_due, REPORT_SECONDS if settled else _RETRY_SECONDS
                )
                await asyncio.sleep(_GATHER_SECONDS)
                self._report_due.clear()

    async def _watch_log(self) -> None:
        """Not every entry comes with an event, and some are written well after theirs."""
        newest = self._store.log.newest()
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            if newest != (newest := self._store.log.newest()):
                self._report_due.set()

    async def _make_report(self, token: str | None, log_origin: str | None) -> object:
        condition = await self._condition()
        return msgspec.to_builtins(Report(token, self._follower.version, log_origin, condition))

    async def _condition(self) -> Condition:
        status = await asyncio.to_thread(status_of, self._home)
        return Condition(
            # Cards that the door does not know stay in its own memory.
            status=replace(status, unknown_cards=[]) if status else None,
            faces_missing=self._follower.faces_missing,
            problem=self._connection_fault or self._problems["roster"] or self._problems["faces"],
            prompt=self._prompt,
        )

    def _note_problem(self, task: str, problem: str) -> None:
        if problem != self._problems[task]:
            self._problems[task] = problem
            self._report_due.set()
            if problem:
                logger.warning("%s", problem)

    def _show_prompt(self, prompt: str) -> None:
        if prompt != self._prompt:
            self._prompt = prompt
            self._wake_reporter()

    def _wake_reporter(self) -> None:
        self._loop.call_soon_threadsafe(self._report_due.set)
