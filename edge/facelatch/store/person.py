"""What is known of a person."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict, get_args

from facelatch.core.rights import Member, Way
from facelatch.errors import FacelatchError

WAYS: tuple[Way, ...] = get_args(Way)
LONGEST_NOTE = 500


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
    #: The name of their own schedule.
    schedule: str | None
    groups: tuple[str, ...]
    has_pin: bool
    cards: tuple[str, ...]
    #: How many views of their face are stored.
    looks: int
    #: None if no face is stored.
    consent: Consent | None


class Access(TypedDict, total=False):
    """Changes to when and how someone may enter. What is left out stays; None clears."""

    entry: Sequence[str] | None
    schedule: str | None
    groups: Sequence[str]
    valid_from: float | None
    valid_until: float | None
    suspended: bool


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
