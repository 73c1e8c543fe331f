"""The [door] section: who may open the door, how, and for how long."""

import zoneinfo
from typing import Literal

from pydantic import Field, field_validator

from facelatch.core.rights import Way
from facelatch.settings.section import Section


class DoorSettings(Section):
    entry: list[Way] = Field(
        ["face", "card", "pin"],
        min_length=1,
        description='The ways in: any of "face", "card", "pin", "face+card", "face+pin" and '
        '"card+pin". A card with its PIN always works, so nobody has to use their face. A real '
        "lock takes a face alone only if this line is written out; with one camera, a prepared "
        "video can then get in.",
    )
    one_factor_without_camera: bool = Field(
        False,
        description='While the camera is broken, let a card do for "face+card" and a PIN for '
        '"face+pin". Whoever can break the camera then needs only one of them.',
    )
    unlock_seconds: float = Field(4.0, ge=0.2, le=30, description="How long the door unlocks for.")
    held_open_seconds: float = Field(
        60.0, ge=1, le=86400, description="With a door sensor: how long before the held-open alarm."
    )
    forced_alarm: bool | None = Field(
        None,
        examples=[True],
        description="With a door sensor: raise an alarm if the door opens while locked. Unless "
        "set, it is on for a magnet and off for a strike, since a key or the inside handle looks "
        "just like force.",
    )
    unlocked_schedule: str = Field(
        "",
        description="The name of a schedule in which the door is held unlocked once a keyholder "
        "has come in. It needs continuous_duty under [lock].",
    )
    ring_picture: bool = Field(
        False,
        description="Show a picture of whoever rings, on the Door page and in Home Assistant. It "
        "is never stored.",
    )
    dry_run: bool = Field(
        False,
        description="Decide and log as usual, but unlock only for the exit button. For the first "
        "week. A magnet has no key, so leave one unpowered meanwhile.",
    )
    timezone: str = Field(
        "", description='The zone of schedules, such as "Europe/Paris". Empty means the system\'s.'
    )
    trust_clock: bool = Field(
        False,
        description="Honour schedules and guest passes before network time has set the clock. "
        "Only for a Pi whose clock has a battery.",
    )
    log_days: int = Field(90, ge=1, le=3650, description="How long log entries are kept.")
    runtime: Literal["onnx", "numpy"] = Field(
        "onnx", description='What runs the integer kernels. "numpy" is slower, with equal results.'
    )

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            if name:
                zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError('it is no time zone; use a name such as "Europe/Paris"') from None
        return name

    @property
    def zone(self) -> zoneinfo.ZoneInfo | None:
        """None is the system's zone, as in `datetime.fromtimestamp`."""
        return zoneinfo.ZoneInfo(self.timezone) if self.timezone else None
