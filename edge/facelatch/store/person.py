"""What is known of a person."""

import math
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict, get_args

from facelatch.core.rights import Member, Way
from facelatch.errors import FacelatchError
from facelatch.store.grants import Granted

WAYS: tuple[Way, ...] = get_args(Way)
LONGEST_NOTE = 500
MOST_USES = 10_000

_LONGEST_SECONDS = {"unlock_seconds": ("unlock time", 30), "answer_seconds": ("time to answer", 10)}
_LAST_TIME = 2**37  # Within the years that `datetime` can show.


class Consent(NamedTuple):
    """The record that someone agreed to their face being stored."""

    time: float
    #: The admin who recorded it.
    by: str
    note: str

    @classmethod
    def now(cls, by: str, note: str | None) -> "Consent":
        note = " ".join((note or "").split()) or "Vouched for by the admin"
        if len(note) > LONGEST_NOTE:
            raise FacelatchError(f"A consent note can have at most {LONGEST_NOTE} characters")
        return cls(time.time(), by, note)


@dataclass(frozen=True, kw_only=True)
class Person(Member):
    #: The same in every home that a backup takes them to.
    uid: str
    created: float
    #: Changes whenever anything about them does, so that a stale save can be refused.
    version: int = 0
    #: Their number in a membership list. People who have different ones may share a name.
    member_id: str | None = None
    #: Whether they were given a pass, rather than enrolled.
    guest: bool = False
    #: What the membership list last said of them; None if they are not from one.
    listed: dict[str, Any] | None = field(default=None, hash=False)
    #: Where their doors and hours come from.
    granted: Granted = "any_time"
    #: The doors of a site that they may use; None is every door.
    doors: tuple[str, ...] | None = None
    #: The name of their own schedule.
    schedule: str | None
    groups: tuple[str, ...]
    suspended_by: tuple[Literal["admin", "list", "door"], ...] = ()
    #: A longer time than the door's own in which to follow each prompt.
    answer_seconds: float | None = None
    has_pin: bool
    cards: tuple[str, ...]
    #: How many views of their face were enrolled, and how many more this door has learnt.
    looks: int
    learnt_looks: int = 0
    #: None if no face is stored.
    consent: Consent | None

    @property
    def any_time(self) -> bool:
        """Whether they have been granted every door, at any time."""
        return self.granted == "any_time"


class Access(TypedDict, total=False):
    """Changes to when and how someone may enter. What is left out stays; None clears."""

    entry: Sequence[str] | None
    #: Grants every door at any time, or takes that grant away.
    any_time: bool
    #: True gives them what their groups give, even where that is more than they have.
    group_hours: bool
    schedule: str | None
    groups: Sequence[str]
    valid_from: float | None
    valid_until: float | None
    uses_left: int | None
    suspended: bool
    pin_alone: bool
    skip_challenge: bool
    keyholder: bool
    unlock_seconds: float | None
    answer_seconds: float | None
    member_id: str | None
    guest: bool


def check_limits(values: Mapping[str, Any]) -> None:
    """Raises `FacelatchError` unless the numbers in a person's access make sense together."""
    start, end, uses = values["valid_from"], values["valid_until"], values["uses_left"]
    # SQLite would store NaN as NULL, which is a pass that never ends.
    if not all(moment is None or 0 <= moment < _LAST_TIME for moment in (start, end)):
        raise FacelatchError("A pass must start and end on real dates")
    if (start or 0) >= (math.inf if end is None else end):
        raise FacelatchError("A pass must end after it starts")
    if uses is not None and not (0 <= uses <= MOST_USES and uses == int(uses)):
        raise FacelatchError(f"A pass can have a whole number of uses, up to {MOST_USES:,}")
    for key, (words, longest) in _LONGEST_SECONDS.items():
        if values[key] is not None and not 1 <= values[key] <= longest:
            raise FacelatchError(f"A person's {words} must be 1 to {longest} seconds")


def parse_ways(texts: Iterable[str]) -> tuple[Way, ...]:
    """Ways in from texts such as "PIN + face" or "card, pin". Raises `FacelatchError`."""
    known = {frozenset(way.split("+")): way for way in WAYS}
    chosen = set()
    for text in re.split(r"[,;]|\bor\b", ",".join(texts).lower()):
        factors = frozenset(part.strip() for part in re.split(r"[+&]|\band\b", text))
        if factors not in known:
            raise FacelatchError(f"{text.strip()[:40]!r} is not a way in; use {', '.join(WAYS)}")
        chosen.add(known[factors])
    return tuple(way for way in WAYS if way in chosen)
