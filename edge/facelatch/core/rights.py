"""A person's rights at this door: whether they may come in, when, and by which means."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from typing import Literal, NamedTuple

from facelatch.reasons import Reason

Factor = Literal["face", "card", "pin"]
Way = Literal["face", "card", "pin", "face+card", "face+pin", "card+pin"]
DAY_MINUTES = 24 * 60


class Window(NamedTuple):
    """One stretch of a week, by the clock on the wall."""

    #: The day on which it starts; Monday is 0.
    day: int
    #: Minutes after that day's midnight. `end` is left out, and is over 1440 if it runs overnight.
    start: int
    end: int


#: The windows that start on certain dates, in place of the weekly ones. No windows means closed.
DatedHours = Mapping[date, tuple[Window, ...]]
#: A schedule: its weekly windows, and its exceptions.
Hours = tuple[tuple[Window, ...], DatedHours]


@dataclass(frozen=True, kw_only=True)
class Member:
    """What the door must know of a person in order to decide. Times are seconds since 1970."""

    #: Never reused in this home.
    id: int
    name: str
    #: Their own ways in; None leaves it to the door's setting.
    entry: tuple[Way, ...] | None
    #: When they may enter by this door. None is any time, and no windows is never.
    hours: tuple[Window, ...] | None
    dated_hours: DatedHours = field(default_factory=dict, hash=False)
    #: A pass: from the first moment, up to but not at the second.
    valid_from: float | None
    valid_until: float | None
    suspended: bool
    #: How many more times they may enter; None is no limit.
    uses_left: int | None = None
    #: Their PIN opens alone, even a door that asks everyone else for two factors.
    pin_alone: bool = False
    #: Their face counts beside their card or PIN without having turned to the prompts.
    skip_challenge: bool = False
    #: A longer unlock time than the door's own.
    unlock_seconds: float | None = None
    #: Their entry starts the hours in which the door is held unlocked.
    keyholder: bool = False


def ways_in(door: Iterable[Way], own: Iterable[Way] | None) -> set[frozenset[str]]:
    """The least that satisfies both the door and the person's own rule.

    Card with PIN is always among them, so that nobody has to use their face.
    """
    ways = {frozenset(way.split("+")) for way in door}
    if own:
        ways = {way.union(extra.split("+")) for extra in own for way in ways}
    least = {way for way in ways if len(way) <= 2 and not any(other < way for other in ways)}
    return least | {frozenset({"card", "pin"})}


def ways_of(member: Member, door: Iterable[Way]) -> set[frozenset[str]]:
    """Every set of factors that lets this member in."""
    ways = ways_in(door, member.entry)
    return ways | {frozenset({"pin"})} if member.pin_alone else ways


def satisfies(shown: frozenset[str], ways: set[frozenset[str]], face_waived: bool) -> bool:
    """With `face_waived`, a card or PIN does for the pair that it would make with a face."""
    return any(way <= shown for way in ways) or (face_waived and shown | {"face"} in ways)


def barred(member: Member, wall: float, trusted: bool, zone: tzinfo | None) -> Reason | None:
    """Why this member may not enter now. Only timed access depends on the clock."""
    if member.suspended:
        return Reason.SUSPENDED
    if member.hours == () and not any(member.dated_hours.values()):
        return Reason.NO_ACCESS
    if member.uses_left == 0:
        return Reason.PASS_USED_UP
    if member.valid_until is not None and wall >= member.valid_until:
        return Reason.PASS_EXPIRED
    if not trusted and (member.valid_from, member.valid_until, member.hours) != (None, None, None):
        return Reason.CLOCK_UNTRUSTED
    if member.valid_from is not None and wall < member.valid_from:
        return Reason.PASS_NOT_STARTED
    local = datetime.fromtimestamp(wall, zone)
    if member.hours is not None and not within(member.hours, local, member.dated_hours):
        return Reason.OUTSIDE_SCHEDULE
    return None


def within(hours: tuple[Window, ...], local: datetime, dated: DatedHours | None = None) -> bool:
    """By the clock on the wall, so hours keep their meaning across daylight saving."""
    for days_ago in (0, 1):  # Yesterday's window may run overnight.
        day = local.date() - timedelta(days_ago)
        weekly = tuple(window for window in hours if window.day == day.weekday())
        minute = days_ago * DAY_MINUTES + local.hour * 60 + local.minute
        if any(window.start <= minute < window.end for window in (dated or {}).get(day, weekly)):
            return True
    return False
