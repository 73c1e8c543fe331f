"""What the owner has set for this door, and the two things that the core is given to work with."""

import math
from dataclasses import dataclass
from datetime import tzinfo
from typing import Protocol

from facelatch.core.rights import Member, Way


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The settings that bear on a decision. Durations are in seconds."""

    entry: tuple[Way, ...]
    unlock_seconds: float
    held_open_seconds: float
    one_factor_without_camera: bool = False
    forced_alarm: bool = False
    dry_run: bool = False
    #: None is the system's time zone.
    zone: tzinfo | None = None
    trust_clock: bool = False
    magnet: bool = False
    continuous_duty: bool = False
    #: A matching face needs no liveness and no second factor. Only with the simulated lock.
    identity_alone: bool = False
    #: At a site: how long without word from the office raises an alarm, and how long refuses all.
    roster_stale_seconds: float = math.inf
    roster_expiry_seconds: float = math.inf

    def unlock_seconds_for(self, member: Member | None) -> float:
        return max(self.unlock_seconds, (member.unlock_seconds or 0) if member else 0)


class Clock(Protocol):
    #: Whether the date has been set from the network since boot.
    is_set: bool
    #: Whether the hardware clock lost its power, so that the owner's trust in it is misplaced.
    lost_power: bool

    def now(self) -> float:
        """Monotonic seconds, for every duration."""

    def wall(self) -> float:
        """Seconds since 1970, for hours, passes and the log."""


class Lock(Protocol):
    def drive(self, unlocked: bool) -> None:
        """Move the lock, or raise."""

    def close(self) -> None:
        """Lock, and let go of it."""
