"""How the pages show an entry of the log."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo

from facelatch.admin.wording import Line, Tone, day_and_time
from facelatch.api import Entry
from facelatch.reasons import Reason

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


def log_line(entry: Entry, zone: tzinfo | None) -> tuple[datetime, Line]:
    title, picture, tone = _EVENTS.get(entry.event, (entry.text, "person", "plain"))
    explained = entry.event in _EVENTS and entry.reason not in _OBVIOUS
    if entry.person:
        title = f"{title} for {entry.person}" if explained else f"{title}: {entry.person}"
    detail = _ISO_MOMENT.sub(lambda found: _in_words(found[0], zone), entry.detail or "")
    parts = [explained and entry.text, detail, entry.actor and f"By {entry.actor}"]
    words = " · ".join(dict.fromkeys(part for part in parts if part))
    return datetime.fromtimestamp(entry.time, zone), Line(title, words, picture, tone)


def _in_words(iso: str, zone: tzinfo | None) -> str:
    with suppress(ValueError, OverflowError):
        return day_and_time(datetime.fromisoformat(iso).astimezone(zone))
    return iso
