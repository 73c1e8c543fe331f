"""The office's commands to a door. Each needs a ticket from that door, good once and briefly.

The door times its own tickets, so a delayed or repeated command fails whatever the clocks say.
"""

import asyncio
import os
import time
from collections.abc import Callable
from typing import Any

from facelatch.door.client import DoorClient
from facelatch.door.remote import set_lockdown
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.site import subjects
from facelatch.site.connection import Connection, Unreachable
from facelatch.site.crypto import Channel, to_text
from facelatch.site.follower import Follower
from facelatch.vision.client import enrolment_crops

TICKET_SECONDS = 3.0
_ANSWER_SECONDS = {"enrol": 60.0, "lockdown": 15.0, "roster": 60.0}
_USUAL_ANSWER_SECONDS = 8.0


async def send_command(connection: Connection, channel: Channel, name: str, **details: Any) -> Any:
    subject = subjects.command(channel.door_id)
    try:
        ticket = await connection.ask(subject, channel, {"name": "ticket"}, TICKET_SECONDS)
    except Unreachable:
        raise Unreachable("The door cannot be reached; check its network and its link") from None
    command = {"name": name, "ticket": ticket, **details}
    seconds = _ANSWER_SECONDS.get(name, _USUAL_ANSWER_SECONDS)
    try:
        return await connection.ask(subject, channel, command, seconds)
    except Unreachable:
        raise Unreachable("The door did not confirm it; check whether it was done") from None


class Commands:
    """The door's end. `on_prompt` hears, from any thread, what an enrolment asks of the person."""

    def __init__(self, home: Home, follower: Follower, on_prompt: Callable[[str], None]) -> None:
        self._home = home
        self._follower = follower
        self._on_prompt = on_prompt
        #: When each unused ticket ends.
        self._tickets: dict[str, float] = {}

    async def handle(self, _door_id: str, command: dict[str, Any]) -> object:
        now = time.monotonic()
        self._tickets = {ticket: end for ticket, end in self._tickets.items() if now < end}
        if command["name"] == "ticket":
            ticket = os.urandom(16).hex()
            self._tickets[ticket] = now + TICKET_SECONDS
            return ticket
        return await asyncio.to_thread(self._run, command, self._tickets.pop(command["ticket"], 0))

    def _run(self, command: dict[str, Any], ticket_ends: float) -> object:
        if time.monotonic() >= ticket_ends:
            raise FacelatchError("The request reached the door too late; try again")
        match command["name"]:
            case "unlock":
                return DoorClient(self._home).unlock(command["actor"])
            case "lockdown":
                return set_lockdown(self._home, command["on"], command["actor"])
            case "enrol":
                return self._enrol()
            case "roster":
                return self._follower.saved_roster()
            case "face":
                return self._follower.saved_face(command["uid"])
        raise FacelatchError("The door does not know that command; upgrade facelatch there")

    def _enrol(self) -> list[str]:
        try:
            crops = enrolment_crops(self._home, lambda progress: self._on_prompt(progress.prompt))
        finally:
            self._on_prompt("")
        return [to_text(crop) for crop in crops]
