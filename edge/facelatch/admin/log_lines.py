"""How the pages show an entry of the log."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo

from facelatch.admin.wording import Line, Tone, day_and_time
from facelatch.api import Entry

#: The icon and tone of each event that has its own.
_LOOKS: dict[str, tuple[str, Tone]] = {
    "unlocked": ("unlocked", "good"),
    "held_unlocked": ("unlocked", "warn"),
    "would_unlock": ("tick", "good"),
    "denied": ("cross", "warn"),
    "locked": ("locked", "plain"),
    "door_opened": ("door", "plain"),
    "door_closed": ("door", "plain"),
    "doorbell": ("bell", "plain"),
    "alarm": ("alert", "bad"),
    "alarm_cleared": ("tick", "plain"),
    "lockdown_started": ("shield", "bad"),
    "lockdown_ended": ("shield", "plain"),
    "held_shut": ("camera", "plain"),
    "hold_ended": ("camera", "plain"),
    "pauses_ended": ("clock", "plain"),
    "log_gap": ("alert", "bad"),
    "log_was_altered": ("alert", "bad"),
    "database_lost": ("alert", "bad"),
    "started": ("settings", "plain"),
    "ready": ("camera", "plain"),
    "reloaded": ("settings", "plain"),
}
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d")


def log_line(entry: Entry, zone: tzinfo | None) -> tuple[datetime, Line]:
    title = entry.title
    if entry.person:
        title += f" for {entry.person}" if entry.explained else f": {entry.person}"
    detail = _ISO_MOMENT.sub(lambda found: _in_words(found[0], zone), entry.detail or "")
    parts = [
        entry.explained and entry.text,
        detail,
        entry.actor and f"By {entry.actor}",
        entry.door and f"At {entry.door}",
    ]
    words = " · ".join(dict.fromkeys(part for part in parts if part))
    picture, tone = _LOOKS.get(entry.event, ("person", "plain"))
    return datetime.fromtimestamp(entry.time, zone), Line(title, words, picture, tone)


def _in_words(iso: str, zone: tzinfo | None) -> str:
    with suppress(ValueError, OverflowError):
        return day_and_time(datetime.fromisoformat(iso).astimezone(zone))
    return iso
