"""What the door tells the world as it happens."""

import json
import time
from dataclasses import asdict, dataclass
from typing import Literal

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
