"""The words, pictures and colours in which the pages show things."""

import math
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import Literal, NamedTuple

from facelatch.api import Candidate, Entry, Person
from facelatch.core.events import Status
from facelatch.reasons import Reason

Tone = Literal["good", "warn", "bad", "plain"]

#: For each of the door's events: its title, icon and tone.
_EVENTS: dict[str, tuple[str, str, Tone]] = {
    "unlocked": ("Unlocked", "unlocked", "good"),
    "would_unlock": ("Would unlock", "tick", "good"),
    "denied": ("Refused", "cross", "warn"),
    "locked": ("Locked", "locked", "plain"),
    "door_opened": ("Door opened", "door", "plain"),
    "door_closed": ("Door closed", "door", "plain"),
    "doorbell": ("Doorbell", "bell", "plain"),
    "alarm": ("Alarm", "alert", "bad"),
    "alarm_cleared": ("Alarm over", "tick", "plain"),
    "lockdown_started": ("Lockdown started", "shield", "bad"),
    "lockdown_ended": ("Lockdown ended", "shield", "plain"),
    "held_shut": ("Held shut for a test", "camera", "plain"),
    "hold_ended": ("The test ended", "camera", "plain"),
    "log_gap": ("Entries were lost", "alert", "bad"),
    "started": ("Door started", "settings", "plain"),
    "ready": ("Camera ready", "camera", "plain"),
    "reloaded": ("Settings changed", "settings", "plain"),
}
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d")
# These say no more than the title does.
_OBVIOUS = {Reason.SENSOR, Reason.DOORBELL, Reason.STARTED, Reason.WATCHING, Reason.REMOTE}


class Line(NamedTuple):
    title: str
    words: str
    picture: str
    tone: Tone


class Badge(NamedTuple):
    tone: Tone
    picture: str
    words: str


def log_line(entry: Entry, zone: tzinfo | None) -> tuple[datetime, Line]:
    title, picture, tone = _EVENTS.get(entry.event, (entry.text, "person", "plain"))
    explained = entry.event in _EVENTS and entry.reason not in _OBVIOUS
    if entry.person:
        title = f"{title} for {entry.person}" if explained else f"{title}: {entry.person}"
    detail = _ISO_MOMENT.sub(lambda found: _in_words(found[0], zone), entry.detail or "")
    parts = [explained and entry.text, detail, entry.actor and f"By {entry.actor}"]
    words = " · ".join(dict.fromkeys(part for part in parts if part))
    return datetime.fromtimestamp(entry.time, zone), Line(title, words, picture, tone)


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


def candidate_details(candidate: Candidate, zone: tzinfo | None) -> list[str]:
    def when(word: str, moment: float | None, words: Callable[[datetime], str]) -> str | None:
        return f"{word} {words(datetime.fromtimestamp(moment, zone))}" if moment else None

    access = candidate.access
    details = [
        counted(len(candidate.photos), "photo") if candidate.photos else None,
        *(f"Card {card}" for card in candidate.cards),
        candidate.pin and "PIN",
        *access.get("groups", ()),
        access.get("schedule"),
        ways(access.get("entry") or ()),
        when("From", access.get("valid_from"), day_and_time),
        when("Until", access.get("valid_until"), ending),
        "Suspended" if access.get("suspended") else None,
    ]
    return [detail for detail in details if detail]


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


def _in_words(iso: str, zone: tzinfo | None) -> str:
    with suppress(ValueError, OverflowError):
        return day_and_time(datetime.fromisoformat(iso).astimezone(zone))
    return iso


def _span(seconds: float) -> str:
    return counted(math.ceil(seconds / 60), "minute")
