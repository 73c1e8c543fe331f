"""Finds which person a row of a list is about."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from facelatch.errors import FacelatchError, Refusal
from facelatch.lists.candidate import Candidate
from facelatch.lists.listed import Listed
from facelatch.reasons import Reason
from facelatch.store.credentials import parse_card
from facelatch.store.names import clean_name, folded
from facelatch.store.person import Person

_MOST_NAMESAKES = 20


class Matcher:
    """By member id where there is one, and otherwise by name. Each person matches one row."""

    def __init__(self, people: Sequence[Person], candidates: Sequence[Candidate]) -> None:
        self._by_id = {_id_key(person.member_id): person for person in people if person.member_id}
        self._by_name: dict[str, list[Person]] = defaultdict(list)
        # An admin may have renamed someone whom the list still calls by their old name.
        self._by_listed_name: dict[str, list[Person]] = defaultdict(list)
        for person in people:
            self._by_name[folded(person.name)].append(person)
            if name := Listed.of(person).name:
                self._by_listed_name[folded(name)].append(person)
        self._listed_ids = {_id_key(c.member_id) for c in candidates if c.member_id}
        self._unmatched: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            if _id_key(candidate.member_id) not in self._by_id:
                self._unmatched[folded(candidate.name)].append(candidate)
        self._barred = {_identity(c) for c in candidates if c.access.get("suspended")}
        self._seen_ids: set[str] = set()
        self._seen_names: dict[str, bool] = {}
        self._matched: set[int] = set()

    def match(self, candidate: Candidate) -> Person | None:
        """None for someone new. Raises `FacelatchError` if it is not certain."""
        name, key = folded(clean_name(candidate.name)), _id_key(candidate.member_id)
        if not candidate.access.get("suspended") and _identity(candidate) in self._barred:
            raise Refusal(Reason.NAME_TAKEN, "Another row bars them; keep one row for each person")
        if key in self._seen_ids:
            raise Refusal(Reason.NAME_TAKEN, "That member id comes twice")
        if name in self._seen_names and not (key and self._seen_names[name]):
            raise Refusal(Reason.NAME_TAKEN, "That name comes twice; give each a member id")
        self._seen_names[name] = bool(key)
        if key:
            self._seen_ids.add(key)
        person = self._by_id.get(key) or self._by_name_alone(candidate, name, has_id=bool(key))
        if person:
            if person.id in self._matched:
                raise Refusal(Reason.NAME_TAKEN, f"{person.name} comes twice")
            self._matched.add(person.id)
        return person

    def absent_namesakes(self, candidate: Candidate) -> list[Person]:
        """Those of that name whose member id is not on the list: they may have a new one."""
        namesakes = self._by_name.get(folded(candidate.name), [])
        return [
            p for p in namesakes if p.member_id and _id_key(p.member_id) not in self._listed_ids
        ]

    def _by_name_alone(self, candidate: Candidate, name: str, has_id: bool) -> Person | None:
        named = self._by_name.get(name) or self._by_listed_name.get(name, [])
        named = [person for person in named if not (has_id and person.member_id)]
        if len(named) > 1:
            raise FacelatchError("Several people here have that name; give the row a member id")
        if not named or len(self._unmatched[name]) == 1 or not has_id:
            return named[0] if named else None
        # Several rows have this name, and only a card can show which of them is here already.
        theirs = set(named[0].cards)
        rows = self._unmatched[name][:_MOST_NAMESAKES]
        if all(theirs.isdisjoint(_cards(row)) for row in rows):
            raise FacelatchError(
                f"{named[0].name} is here without a member id, and several rows have that name; "
                "give them their id first"
            )
        return None if theirs.isdisjoint(_cards(candidate)) else named[0]


def _cards(candidate: Candidate) -> set[str]:
    with suppress(FacelatchError):
        return set(map(parse_card, candidate.cards))
    return set()


def _identity(candidate: Candidate) -> tuple[str, str]:
    key = _id_key(candidate.member_id)
    return key, "" if key else folded(candidate.name)


def _id_key(member_id: str | None) -> str:
    """Spreadsheets drop the zeros before a number."""
    return (folded(member_id).lstrip("0") or "0") if member_id else ""
