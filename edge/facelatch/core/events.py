"""What the door tells the world: its events and its state."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

from facelatch.reasons import Reason

EventName = Literal[
    "started",  # the controller holds the lock
    "ready",  # the camera's first frame has arrived
    "unlocked",
    "would_unlock",  # in a dry run, or while the lock is held shut for a test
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

    @classmethod
    def from_json(cls, line: bytes | str) -> "Event":
        values = json.loads(line)
        return cls(**{**values, "reason": Reason(values["reason"])})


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
