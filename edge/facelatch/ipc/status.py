"""What a running door says of itself."""

from dataclasses import dataclass, field
from typing import Literal

from facelatch.core.rights import Way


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
