"""The words, pictures and colours in which the pages show things."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo
from typing import Literal, NamedTuple, cast

from facelatch.api import Person
from facelatch.core.rights import Way
from facelatch.ipc.status import Status
from facelatch.people.standing import (
    Standing,
    allowances_in_words,
    granted_in_words,
    group_grant_in_words,
    ways_in_words,
)
from facelatch.reasons import Reason
from facelatch.store.groups import Group
from facelatch.system.plurals import counted

Tone = Literal["good", "warn", "bad", "plain"]


class Line(NamedTuple):
    title: str
    words: str
    picture: str
    tone: Tone


class Badge(NamedTuple):
    tone: Tone
    picture: str
    words: str


#: With no door program running, by what is known of the lock.
_STOPPED = {
    "locked": Line(
        "Not running",
        "The door program is stopped. The lock is locked, and nobody can unlock it from outside.",
        "alert",
        "bad",
    ),
    "unlocked": Line(
        "Unlocked, and not running",
        "The door program stopped with the lock open. Anyone can get in.",
        "unlocked",
        "bad",
    ),
    "unknown": Line(
        "Not running",
        "The door program does not answer. It is not known whether the door is locked.",
        "alert",
        "bad",
    ),
}


def stopped_door_state(lock_state: str, lockdown: bool) -> Line:
    line = _STOPPED[lock_state]
    return line._replace(words=f"{line.words} A lockdown is set.") if lockdown else line


def door_state(status: Status) -> Line:
    if status.held_unlocked_until:
        return Line("Held unlocked", "Anyone can walk in.", "unlocked", "warn")
    if not status.locked:
        return Line("Unlocked", "It locks again by itself.", "unlocked", "warn")
    if status.door_open:
        return Line("Open", "The door is standing open.", "door", "warn")
    if status.lockdown:
        return Line("Lockdown", "Nobody can get in. People inside can leave.", "shield", "bad")
    well = status.clock_trusted and not door_warnings(status) and not status.pauses
    return Line("Locked", "All is well." if well else "See the notes.", "locked", "good")


def door_warnings(status: Status | None) -> list[tuple[Tone, str]]:
    if status is None:
        return []
    warnings: list[tuple[Tone, str]] = [("bad", words) for words in status.alarms.values()]
    if status.lockdown and status.door_open:
        warnings.append(("bad", "A lockdown is set, but the door is not shut."))
    if status.dry_run:
        warnings.append(("warn", "Dry run: the door decides and logs, but does not unlock."))
    if status.held_shut:
        warnings.append(("warn", "A test on the Camera page is holding the lock shut."))
    return warnings


def door_health(status: Status | None) -> list[Badge]:
    if status is None:
        return []
    badges = [
        {
            "ok": Badge("good", "camera", "Camera working"),
            "starting": Badge("plain", "camera", "Camera starting"),
            "failed": Badge("bad", "camera", "Camera failed"),
            "off": Badge("plain", "camera", "Camera off"),
        }[status.camera],
        Badge("good", "clock", "Clock set")
        if status.clock_trusted
        else Badge("warn", "clock", "Clock not set: timed access waits"),
    ]
    if status.door_open is not None:
        ajar = Badge("warn", "door", "Door open")
        badges.append(ajar if status.door_open else Badge("good", "door", "Door shut"))
    return badges + [Badge("plain", "settings", "Simulated lock")] * status.simulated


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, it leaves names and "PIN" as they are."""
    return words[:1].upper() + words[1:]


def grant(person: Person) -> str:
    return capitalised(granted_in_words(person))


def group_grant(group: Group) -> str:
    return capitalised(group_grant_in_words(group))


def limits(person: Person, zone: tzinfo | None) -> str:
    """The dates and the number of entries to which someone's access is limited."""
    parts = []
    if person.valid_from is not None:
        parts.append(f"From {day_and_time(datetime.fromtimestamp(person.valid_from, zone))}")
    if person.valid_until is not None:
        parts.append(f"Until {ending(datetime.fromtimestamp(person.valid_until, zone))}")
    if person.uses_left is not None:
        parts.append(f"{counted(person.uses_left, 'entry', 'entries')} left")
    return " · ".join(parts)


def allowances(person: Person) -> str:
    return " · ".join(map(capitalised, allowances_in_words(person)))


def number(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def standing_tone(standing: Standing) -> Tone:
    if standing.can_enter is False:
        return "bad" if standing.code == Reason.SUSPENDED else "warn"
    return "good" if standing.can_enter else "plain"


def credentials(person: Person) -> list[str]:
    held = {"Face": person.looks, "Card": person.cards, "PIN": person.has_pin}
    return [name for name, has in held.items() if has]


def without_options(message: str) -> str:
    """Leaves out advice that names an option of the command line."""
    return re.sub(r"; [^;]* --[a-z][^;]*$", "", message)


def ways(entry: Iterable[str]) -> str:
    return capitalised(ways_in_words(cast(Iterable[Way], entry)))


def day(moment: date) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %Y}"


def day_and_time(moment: datetime) -> str:
    return f"{day(moment)}, {moment:%H:%M}"


def ending(moment: datetime) -> str:
    midnight = (moment.hour, moment.minute) == (0, 0)
    return f"the end of {day(moment - timedelta(1))}" if midnight else day_and_time(moment)


def brief(moment: datetime) -> str:
    """The time if it was today, else the day."""
    today = moment.date() == datetime.now(moment.tzinfo).date()
    return f"{moment:%H:%M}" if today else f"{moment.day} {moment:%b}"


def soon(moment: datetime) -> str:
    """The time, with the day unless it is today."""
    today = moment.date() == datetime.now(moment.tzinfo).date()
    return f"{moment:%H:%M}" if today else day_and_time(moment)


def span(seconds: float) -> str:
    return counted(math.ceil(seconds / 60), "minute")
