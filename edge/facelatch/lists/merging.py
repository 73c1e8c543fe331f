"""Applies one row of a list to one person, without undoing anything that an admin took away."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

from facelatch.errors import FacelatchError, Refusal
from facelatch.lists.candidate import Candidate
from facelatch.lists.listed import Listed
from facelatch.lists.old_revocations import lost_unknown
from facelatch.people.management import Management
from facelatch.reasons import Reason
from facelatch.store.credentials import GENERATED_PIN, parse_card, parse_pin
from facelatch.store.names import clean_name, folded
from facelatch.store.person import Access, Person, parse_ways
from facelatch.store.pin_hashes import PinHashes
from facelatch.store.revocations import digest_field

#: The keys of `Access` whose blank cell means that there is no such limit.
_LIMITS = ("schedule", "entry", "valid_from", "valid_until")
_WORDS = {"valid_from": "start", "valid_until": "end", "entry": "ways in", "any_time": "hours"}


@dataclass
class Row:
    """A candidate whose cards and PIN have been checked, and who they are here."""

    candidate: Candidate
    #: As they were before the import; None for someone new.
    person: Person | None
    cards: list[str]
    pin: str | None = field(repr=False)
    hashes: PinHashes | None = field(default=None, repr=False)
    warnings: list[str] = field(default_factory=list)
    #: Whether applying it gave them a PIN that they did not have.
    new_pin: bool = False

    @classmethod
    def of(cls, candidate: Candidate, person: Person | None) -> "Row":
        if candidate.problem:
            raise FacelatchError(candidate.problem)
        cards = list(dict.fromkeys(map(parse_card, candidate.cards)))
        pin = None if candidate.pin is None else parse_pin(candidate.pin)
        return cls(candidate, person, cards, pin)

    @property
    def lapsed(self) -> bool:
        return bool(self.candidate.access.get("suspended"))


class Merger:
    """With `sync`, the list decides about what came from it. Without, a person only gains."""

    def __init__(self, api: Management, sync: bool) -> None:
        self._api = api.for_list()
        self._store = api.store
        self._credentials = api.store.credentials
        self._revocations = api.store.revocations
        self._sync = sync
        self._groups_with_hours = {
            folded(group.name) for group in api.groups() if group.schedule or group.any_time
        }

    def check_new(self, candidate: Candidate, namesakes: list[Person]) -> None:
        """Raises `Refusal` if someone who seems new was erased, or is barred under another id."""
        if self._revocations.erased(candidate.name, candidate.member_id):
            message = "Was erased or barred here; to bring them back, add them by hand"
            raise Refusal(Reason.REMOVED, message)
        if any("admin" in person.suspended_by for person in namesakes):
            message = "Is suspended under another member id; resume them, or add them by hand"
            raise Refusal(Reason.SUSPENDED, message)

    def check_guest(self, row: Row) -> None:
        """Raises `Refusal` if the row would change a guest, who may only share its name."""
        candidate, person = row.candidate, row.person
        if not (person and self._is_unlisted_guest(row)):
            return
        if (
            row.pin
            or candidate.photos
            or candidate.member_id
            or (row.lapsed and not person.suspended)
            or set(row.cards).difference(person.cards)
            or set(map(folded, candidate.access.get("groups", ()))) - {*map(folded, person.groups)}
            or not all(_has(person, key, value) for key, value in _values(candidate).items())
        ):
            raise Refusal(Reason.NAME_TAKEN, "A guest here has that name; rename the guest first")

    def face_was_erased(self, person: Person) -> bool:
        return self._revocations.face(person) or (
            not person.looks and lost_unknown(self._store, person, "face")
        )

    def release(self, row: Row) -> None:
        """Take the cards and PIN that came from the list and are no longer in their row."""
        if row.person is None:
            return
        listed, candidate = Listed.of(row.person), row.candidate
        if candidate.cards or "cards" in candidate.blank:
            for card in set(listed.cards).intersection(row.person.cards).difference(row.cards):
                self._api.remove_card(row.person.id, card)
        has_column = candidate.pin or "pin" in candidate.blank
        is_replaced = has_column and listed.pin and listed.pin not in _pin_marks(row.hashes)
        if is_replaced and listed.pin == self._pin_mark_of(row.person.id):
            self._api.clear_pin(row.person.id)

    def apply(self, row: Row) -> int:
        """Returns the person's id. Call it inside a transaction; in a sync, after `release`."""
        candidate, person = row.candidate, row.person
        if person and self._is_unlisted_guest(row):
            self.check_guest(row)
            return person.id
        before = Listed.of(person) if person else Listed(member=candidate.row is not None)
        listed = replace(before, member=before.member or self._sync)
        if person:
            self._update_identity(row, person, listed)
            self._update_access(row, person, listed)
            key = person.id
        else:
            key = self._add(candidate, listed)
        self._update_standing(row, key, listed)
        self._update_cards(row, key, listed)
        self._update_pin(row, key, listed)
        if candidate.declined and person and person.looks:
            row.warnings.append("Has a stored face, but the list shows no consent; erase the face")
        if listed != before or person is None:
            self._store.people.set_listed(key, vars(listed))
        return key

    def suspend(self, person: Person) -> None:
        if "list" not in person.suspended_by:
            self._api.set_lapsed(person.id, True)

    def _is_unlisted_guest(self, row: Row) -> bool:
        """A row with their PIN is theirs; an upgrade takes a PIN with an end for a pass."""
        person = row.person
        if not (person and person.guest) or person.member_id or person.listed:
            return False
        return not (row.hashes and person.id in self._credentials.holders(row.hashes))

    def _add(self, candidate: Candidate, listed: Listed) -> int:
        access = candidate.access.copy()
        access.pop("suspended", None)
        if candidate.member_id:
            access["member_id"] = candidate.member_id
        person = self._api.add_person(candidate.name, **access)
        listed.name = person.name
        listed.groups = sorted(map(folded, person.groups))
        listed.values = _values(candidate)
        return person.id

    def _update_identity(self, row: Row, person: Person, listed: Listed) -> None:
        name, member_id = clean_name(row.candidate.name), row.candidate.member_id
        if member_id and not person.member_id:
            self._api.set_access(person.id, member_id=member_id)
        known_words = folded(f"{person.name} {listed.name or ''}").split()
        if set(folded(name).split()).isdisjoint(known_words):
            # An id that has passed to someone else must not bring its last holder along.
            other_pin = person.has_pin and self._pin_mark_of(person.id) != listed.pin
            if not self._sync or person.looks or other_pin or set(person.cards) - {*listed.cards}:
                raise FacelatchError(
                    f"Member id {member_id} belongs to {person.name}; rename or remove them first"
                )
        if self._sync and name != listed.name and folded(name) != folded(person.name):
            self._api.rename(person.id, name)
        listed.name = name

    def _update_access(self, row: Row, person: Person, listed: Listed) -> None:
        """Only where the list has changed, so that an admin's changes stay until it does."""
        values = _values(row.candidate)
        if self._sync:
            values |= dict.fromkeys(row.candidate.blank.intersection(_LIMITS))
            earlier = [f"{key}={listed.values[key]}" for key in values.keys() & listed.values]
            listed.note_replaced(earlier, [f"{key}={value}" for key, value in values.items()])
        else:
            values = {
                k: value for k, value in values.items() if f"{k}={value}" not in listed.withdrawn
            }
        wanted = {
            key: value
            for key, value in values.items()
            if value != listed.values.get(key) and not _has(person, key, value)
        }
        listed.values = {k: v for k, v in (listed.values | values).items() if v is not None}
        groups = self._groups(row.candidate, person, listed)
        if groups != set(map(folded, person.groups)):
            wanted["groups"] = sorted(groups)
        if not wanted:
            return
        access, held = self._revocations.withhold(person, cast(Access, wanted))
        for key in held:
            row.warnings.append(f"Keeps the {_WORDS.get(key, key)} that an admin set")
        if "groups" in held and not self._sync:
            del access["groups"]  # Or they would leave one group without joining the other.
        if access:
            self._api.set_access(person.id, **access)

    def _groups(self, candidate: Candidate, person: Person, listed: Listed) -> set[str]:
        current, earlier = set(map(folded, person.groups)), set(listed.groups)
        given = set(map(folded, candidate.access.get("groups", ())))
        if self._sync and (given or "groups" in candidate.blank):
            listed.note_replaced([f"group={g}" for g in earlier], [f"group={g}" for g in given])
            listed.groups = sorted(given)
            return current - (earlier - given) | (given - earlier)
        joined = {group for group in given - earlier if f"group={group}" not in listed.withdrawn}
        listed.groups = sorted(earlier | joined)
        if (joined - current) & self._groups_with_hours:
            # The row's hours take the place of theirs, since the sum is more than either asks.
            return current - (self._groups_with_hours - given) | joined
        return current | joined

    def _update_standing(self, row: Row, key: int, listed: Listed) -> None:
        says = row.candidate.access.get("suspended")
        suspended_by = row.person.suspended_by if row.person else ()
        if says is not None and (says or self._sync):
            listed.lapsed = says
        if says and "list" not in suspended_by:
            self._api.set_lapsed(key, True)
        elif self._sync and "list" in suspended_by and not listed.lapsed:
            self._api.set_lapsed(key, False)
            suspended_by = tuple(by for by in suspended_by if by != "list")
        if suspended_by and not says and (self._sync or says is False):
            row.warnings.append("Stays suspended until an admin resumes them")

    def _update_cards(self, row: Row, key: int, listed: Listed) -> None:
        held = row.person.cards if row.person else ()
        new = [card for card in row.cards if card not in held]
        if (
            new
            and row.person
            and not listed.cards
            and lost_unknown(self._store, row.person, "card")
        ):
            listed.doubted = sorted({*listed.doubted, *new})
        for card in new:
            if self._revocations.card(card) or self._is_withheld([card], listed):
                row.warnings.append(f"Card {card} is left out as revoked; add it by hand if not")
            else:
                self._credentials.add_card(key, card)
                self._store.log.record("card_added", self._api.actor, key)
        if not self._sync:
            listed.cards = sorted({*listed.cards, *row.cards}.difference(listed.withdrawn))
        elif row.candidate.cards or "cards" in row.candidate.blank:
            is_first_sync = row.person and not Listed.of(row.person).member
            if is_first_sync and (others := set(held).difference(row.cards, listed.cards)):
                row.warnings.append(f"Keeps card {min(others)}, which is not from the list")
            listed.note_replaced(listed.cards, row.cards)
            listed.cards = sorted(row.cards)

    def _update_pin(self, row: Row, key: int, listed: Listed) -> None:
        marks = _pin_marks(row.hashes)
        if not (marks or (self._sync and "pin" in row.candidate.blank)):
            return
        if row.hashes and key not in self._credentials.holders(row.hashes):
            is_first = not (listed.pin or any(mark.startswith("pin") for mark in listed.doubted))
            if is_first and row.person and lost_unknown(self._store, row.person, "pin"):
                listed.doubted = [*listed.doubted, marks[0]]
            if self._revocations.pin(row.hashes) or self._is_withheld(marks, listed):
                row.warnings.append("The list's PIN is left out as revoked; set it by hand if not")
                return
            if row.pin and len(row.pin) < GENERATED_PIN:
                self._credentials.check_length(row.pin)
            self._credentials.set_pin(key, row.hashes, revoke=False)
            self._store.log.record("pin_set", self._api.actor, key)
            row.new_pin = True
        listed.note_replaced([listed.pin] if listed.pin else [], marks)
        listed.pin = self._pin_mark_of(key) if marks else None

    def _is_withheld(self, marks: list[str], listed: Listed) -> bool:
        withheld = listed.doubted if self._sync else listed.doubted + listed.withdrawn
        return not set(marks).isdisjoint(withheld)

    def _pin_mark_of(self, person: int) -> str | None:
        stored = self._credentials.stored_pin(person)
        return stored and digest_field("pin", stored[1])


def _pin_marks(hashes: PinHashes | None) -> list[str]:
    return [digest_field("pin", digest) for digest in (hashes or {}).values()]


def _values(candidate: Candidate) -> dict[str, Any]:
    """What a row sets, as JSON holds it. A count of uses is only for someone new."""
    values: dict[str, Any] = dict(candidate.access)
    for key in ("groups", "suspended", "uses_left"):
        values.pop(key, None)
    if values.get("entry"):
        values["entry"] = list(parse_ways(values["entry"]))
    return values


def _has(person: Person, key: str, value: Any) -> bool:
    """Whether the person has this value already."""
    theirs = getattr(person, key, None)
    if theirs is None or value is None:
        return theirs is value
    if key == "schedule":
        return folded(theirs) == folded(value)
    if key.startswith("valid"):
        return bool(abs(theirs - value) < 1)  # An export has whole seconds.
    return bool(theirs == (tuple(value) if key == "entry" else value))
