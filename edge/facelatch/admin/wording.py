"""The words, pictures and colours in which the pages show things."""

import math
import re
import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from facelatch.api import Person
from facelatch.core.events import Status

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


def door_state(status: Status | None, lockdown: bool) -> Line:
    if status is None:
        words = "The door program is stopped, so nobody can get in."
        return Line("Not running", words + " A lockdown is set." * lockdown, "alert", "bad")
    if not status.locked:
        return Line("Unlocked", "It locks again by itself.", "unlocked", "warn")
    if lockdown:
        return Line("Lockdown", "Nobody can get in. People inside can leave.", "shield", "bad")
    if status.door_open:
        return Line("Open", "The door is standing open.", "door", "warn")
    well = status.clock_trusted and not door_warnings(status)
    return Line("Locked", "All is well." if well else "See the notes.", "locked", "good")


def door_warnings(status: Status | None) -> list[tuple[Tone, str]]:
    if status is None:
        return []
    notes = {
        "Dry run: the door decides and logs, but does not unlock.": status.dry_run,
        "A test on the Camera page is holding the lock shut.": status.held_shut,
        f"Face entry is paused for {_span(status.face_pause)}.": status.face_pause,
        f"PIN entry is paused for {_span(status.pin_pause)}.": status.pin_pause,
    }
    warnings: list[tuple[Tone, str]] = [("bad", words) for words in status.alarms.values()]
    return warnings + [("warn", words) for words, applies in notes.items() if applies]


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


def standing(person: Person) -> tuple[Tone, str] | None:
    """What stands out about whether someone can get in."""
    now = time.time()
    if person.suspended:
        return "bad", "Suspended"
    if person.valid_until is not None and person.valid_until <= now:
        return "warn", "Pass expired"
    if not credentials(person):
        return "warn", "No way in"
    if person.valid_from is not None and now < person.valid_from:
        return "plain", "Starts later"
    return None if person.valid_until is None else ("plain", "Guest")


def credentials(person: Person) -> list[str]:
    held = {"Face": person.looks, "Card": person.cards, "PIN": person.has_pin}
    return [name for name, has in held.items() if has]


def without_options(message: str) -> str:
    """Leaves out advice that names an option of the command line."""
    return re.sub(r"; [^;]* --[a-z][^;]*$", "", message)


def ways(entry: Sequence[str]) -> str:
    words = ", ".join(entry).replace("+", " and ").replace("pin", "PIN")
    return words[:1].upper() + words[1:]


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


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


def _span(seconds: float) -> str:
    return counted(math.ceil(seconds / 60), "minute")
