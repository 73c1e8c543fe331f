"""What differs in a person before and after an import, in words, and whether it gives access."""

import math
import time
from datetime import tzinfo
from functools import lru_cache
from typing import Literal, NamedTuple

from facelatch.core.rights import DAY_MINUTES, Window
from facelatch.store.hours import format_hours
from facelatch.store.moments import format_limit
from facelatch.store.person import Person

Kind = Literal["added", "changed", "suspended", "resumed"]

_WEEK_MINUTES = 7 * DAY_MINUTES


class Difference(NamedTuple):
    what: str
    #: Empty for someone new.
    before: str
    after: str

    @property
    def text(self) -> str:
        return f"{self.what}: {self.before}{self.before and ' -> '}{self.after}"


class Change(NamedTuple):
    name: str
    #: None for someone who is no longer on the list.
    row: int | None
    member_id: str | None
    change: Kind
    #: Whether they can now enter at some time, or by some means, that they could not.
    gives_access: bool
    differences: list[Difference]


def compare(
    before: Person | None, after: Person, row: int | None, new_pin: bool, zone: tzinfo | None
) -> Change | None:
    """None if nothing differs that an admin can see."""
    old, new = _facts(before, zone) if before else {}, _facts(after, zone)
    if before and before.has_pin and new_pin:
        new["PIN"] = "replaced"
    differences = [
        Difference(what, (old[what] or "none") if before else "", text or "none")
        for what, text in new.items()
        if text != old.get(what, "") and (before or what != "name")
    ]
    if not differences:
        return None
    kind: Kind = "changed" if before else "added"
    if before and before.suspended != after.suspended:
        kind = "suspended" if after.suspended else "resumed"
    gives_access = can_enter(after) and (before is None or new_pin or _gains(before, after))
    return Change(after.name, row, after.member_id, kind, gives_access, differences)


def can_enter(person: Person) -> bool:
    """Whether they have a way in, now or later."""
    expired = person.valid_until is not None and person.valid_until <= time.time()
    has_credential = bool(person.cards or person.has_pin or person.looks)
    # Someone without hours here may have them at another of the site's doors.
    has_hours = person.hours != () or bool(person.groups and person.doors)
    return has_credential and has_hours and not (person.suspended or expired)


def _gains(before: Person, after: Person) -> bool:
    return (
        not can_enter(before)
        or not set(after.cards) <= set(before.cards)
        or not set(after.groups) <= set(before.groups)
        or (after.schedule != before.schedule and after.dated_hours != before.dated_hours)
        or bool(_minutes(after.hours) & ~_minutes(before.hours))
        or (after.valid_from or 0) < (before.valid_from or 0)
        or (after.valid_until or math.inf) > (before.valid_until or math.inf)
        or bool(before.entry and not (after.entry and set(after.entry) <= set(before.entry)))
    )


@lru_cache(256)
def _minutes(hours: tuple[Window, ...] | None) -> int:
    """A bit for each minute of the week that is open."""
    whole_week = (1 << _WEEK_MINUTES) - 1
    if hours is None:
        return whole_week
    bits = 0
    for day, start, end in hours:
        bits |= ((1 << end - start) - 1) << day * DAY_MINUTES + start
    return (bits | bits >> _WEEK_MINUTES) & whole_week


_hours_text = lru_cache(256)(format_hours)


def _facts(person: Person, zone: tzinfo | None) -> dict[str, str]:
    start, end = person.valid_from, person.valid_until
    return {
        "name": person.name,
        "member id": person.member_id or "",
        "status": "suspended" if person.suspended else "active",
        "cards": ", ".join(person.cards),
        "PIN": "set" if person.has_pin else "",
        "groups": ", ".join(person.groups),
        "schedule": person.schedule or "",
        "hours": "any time" if person.hours is None else _hours_text(person.hours) or "never",
        "ways in": ", ".join(person.entry or ()),
        "from": "" if start is None else format_limit(start, zone),
        "until": "" if end is None else format_limit(end, zone, end=True),
    }
