"""What the door tells the world: its events and its state."""

import json
import time
from dataclasses import asdict, dataclass, field
from typing import Literal

from facelatch.core.rights import Way
from facelatch.reasons import Reason

EventName = Literal[
    "started",  # the controller holds the lock
    "ready",  # the camera's first frame has arrived
    "unlocked",
    "would_unlock",  # in a dry run, or while the lock is held shut for a test
    "held_unlocked",  # after "unlocked"; it ends with "locked"
    "locked",
    "denied",
    "prompt",  # never logged
    "door_opened",
    "door_closed",
    "doorbell",
    "alarm",
    "alarm_cleared",
    "lockdown_started",
    "lockdown_ended",
    "held_shut",  # an admin has begun a test
    "hold_ended",
    "pauses_ended",
    "reloaded",
    "log_gap",  # the disk failed for so long that events were dropped
]


@dataclass(frozen=True)
class Event:
    event: EventName
    #: A name, and only of someone who was recognised.
    person: str | None
    reason: Reason
    #: Seconds since 1970.
    time: float
    person_id: int | None = None
    #: The admin or integration that asked.
    actor: str | None = None
    detail: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def describe(self) -> str:
        """One line for a terminal."""
        who = self.person or self.actor
        why = ". ".join(dict.fromkeys(filter(None, [self.reason.text, self.detail])))
        if self.event == "alarm":
            why = self.detail or why
        elif self.event == "alarm_cleared" or self.reason == Reason.SENSOR:
            why = self.reason.replace("_", " ")
        clock = time.strftime("%H:%M:%S", time.localtime(self.time))
        return f"{clock}  {self.event.replace('_', ' '):<16} {f'{who}: ' if who else ''}{why}"

    @classmethod
    def from_json(cls, line: bytes | str) -> "Event":
        values = json.loads(line)
        return cls(**{**values, "reason": Reason(values["reason"])})


@dataclass(frozen=True)
class Pause:
    #: What is paused, such as "PINs" or "PINs after the card".
    what: str
    #: The only person to whom it applies; None is everyone.
    person_id: int | None
    seconds: float
    #: For cards: the facility code of those that are paused.
    facility: str | None = None


@dataclass(frozen=True)
class UnknownCard:
    card: str
    time: float


@dataclass(frozen=True)
class Status:
    locked: bool
    #: None without a door sensor.
    door_open: bool | None
    lockdown: bool
    dry_run: bool
    held_shut: bool
    #: Each active alarm's `Reason` code, with words for people.
    alarms: dict[str, str]
    camera: Literal["starting", "ok", "failed", "off"]
    #: Seconds until faces and PINs work again; 0 if they do.
    face_pause: float
    pin_pause: float
    clock_trusted: bool
    simulated: bool
    #: The relay in use; None for the simulated lock.
    relay_pin: int | None
    relay_active: str | None
    pid: int
    vision_pid: int | None
    #: The ways in that the door is using.
    entry: tuple[Way, ...] = ()
    #: When a door that is held unlocked will lock, in seconds since 1970.
    held_unlocked_until: float | None = None
    #: Seconds until the on-site test ends.
    held_shut_left: float = 0.0
    pauses: list[Pause] = field(default_factory=list)
    #: Cards that were nobody's, newest first. They are never logged, since one may be a PIN.
    unknown_cards: list[UnknownCard] = field(default_factory=list)
    #: Seconds since the office last confirmed the roster; None if the door follows no office.
    roster_age: float | None = None
    #: The office has been silent for so long that the door refuses everyone.
    roster_expired: bool = False
