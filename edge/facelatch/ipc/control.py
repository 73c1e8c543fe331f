"""What passes over the control socket: one request a connection, then a reply or events."""

from typing import Annotated, Literal

from msgspec import Meta

from facelatch.core.events import Event
from facelatch.ipc.framing import Message
from facelatch.ipc.status import Status
from facelatch.reasons import Reason

Input = Literal["card", "pin", "bell", "exit", "door-open", "door-shut"]
Command = Literal[
    "status",
    "unlock",
    "lock",
    "lockdown",
    "hold_shut",
    "end_pauses",
    "present",
    "roster_confirmed",
    "capture_card",
    "events",
]


class Request(Message, frozen=True):
    command: Command
    #: On the monotonic clock.
    sent: float
    actor: Annotated[str, Meta(max_length=500)] = ""
    on: bool = True
    seconds: Annotated[float, Meta(ge=0, le=86400)] | None = None
    #: For "present".
    input: Input | None = None
    value: str = ""


class Reply(Message, frozen=True, omit_defaults=True):
    """It has the one field that answers its request."""

    status: Status | None = None
    unlocked: bool = False
    card: str | None = None
    event: Event | None = None
    refused: Reason | None = None
    error: str | None = None
