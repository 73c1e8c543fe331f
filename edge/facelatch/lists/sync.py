"""Makes the people who came from a membership list match that list, whole or not at all."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import NamedTuple

from facelatch.errors import FacelatchError, Refusal
from facelatch.lists.candidate import Candidate
from facelatch.lists.changes import Change, can_enter, compare
from facelatch.lists.listed import Listed
from facelatch.lists.matching import Matcher
from facelatch.lists.merging import Merger, Row
from facelatch.lists.pins import hash_pins
from facelatch.people.management import Management
from facelatch.reasons import Reason
from facelatch.store import StoreError
from facelatch.store.names import printable
from facelatch.store.person import Person
from facelatch.store.pin_hashes import PinHashes

#: Shutting out more than this share of the members needs its own confirmation.
USUAL_SHARE = 1 / 5


class Problem(NamedTuple):
    """Why a row cannot be applied."""

    name: str
    row: int | None
    reason: Reason
    message: str


@dataclass(frozen=True)
class SyncPlan:
    """What a sync did, or would do."""

    #: Those that give access come first.
    changes: list[Change]
    unchanged: int
    #: While there is any, nothing can be saved, and no changes are worked out.
    problems: list[Problem]
    warnings: list[str]
    #: How many of the list's people could enter before, and how many of them no longer can.
    members: int
    shut_out: int
    saved: bool = False

    @property
    def needs_confirmation(self) -> bool:
        return self.shut_out > self.members * USUAL_SHARE

    @property
    def caution(self) -> str:
        return (
            f"This shuts out {self.shut_out:,} of {self.members:,} members, "
            "so check that the list is whole"
        )

    @property
    def digest(self) -> str:
        """The same for two plans only if their changes are."""
        return hashlib.sha256(repr(self.changes).encode()).hexdigest()[:32]

    @property
    def summary(self) -> str:
        if self.problems:
            return f"{len(self.problems):,} of the list's rows cannot be used"
        kinds = [change.change for change in self.changes]
        counts = [f"{kinds.count(kind):,} {kind}" for kind in dict.fromkeys(sorted(kinds))]
        return ", ".join([*counts, f"{self.unchanged:,} unchanged"])


class SyncRefused(Refusal):
    """Nothing was saved. `plan` says what would have been."""

    def __init__(self, reason: Reason, message: str, plan: SyncPlan) -> None:
        super().__init__(reason, message)
        self.plan = plan


class Sync:
    """The preview makes the very changes that saving does, and then undoes them."""

    def __init__(
        self, api: Management, candidates: Sequence[Candidate], zone: tzinfo | None, preview: bool
    ) -> None:
        """Does the slow work, so make it before the transaction in which you call `apply`."""
        api.check_editable()
        self._api = api.for_list()
        self._zone = zone
        self._problems: list[Problem] = []
        self._warnings: list[str] = []
        self._candidates = candidates
        self._rows: list[Row] = []
        for candidate in candidates:
            with self._noting_problems(candidate):
                self._rows.append(Row.of(candidate, None))
        pins = [None if self._problems else row.pin for row in self._rows]
        hashed = hash_pins(api.store.credentials, pins, preview)
        for row, hashes in zip(self._rows, hashed, strict=True):
            row.hashes = hashes

    def apply(self) -> SyncPlan:
        """Call it inside a transaction, and undo that if the plan has problems."""
        before = {person.id: person for person in self._api.people()}
        merger = Merger(self._api, sync=True)
        rows = self._match(list(before.values()), merger)
        self._settle_shared_credentials(rows)
        if self._problems:
            return self._faulty()
        present = {row.person.id for row in rows if row.person}
        absent = [p for p in before.values() if Listed.of(p).member and p.id not in present]
        if not any(Listed.of(person).member for person in before.values()):
            self._name_those_left_alone([p for p in before.values() if p.id not in present])
        for person in absent:
            merger.suspend(person)
        for row in rows:
            merger.release(row)
        leavers = [*absent, *(row.person for row in rows if row.person and row.lapsed)]
        self._take_from_leavers(rows, {person.id: person for person in leavers})
        applied: dict[int, Row] = {}
        # Those who are here go first, so that they have their member ids before a namesake comes.
        for row in sorted(rows, key=lambda row: (row.person is None, row.lapsed)):
            with self._noting_problems(row.candidate):
                applied[merger.apply(row)] = row
        return self._faulty() if self._problems else self._plan(before, applied, absent)

    def _match(self, people: list[Person], merger: Merger) -> list[Row]:
        matcher, rows = Matcher(people, self._candidates), []
        for row in self._rows:
            candidate = row.candidate
            with self._noting_problems(candidate):
                row.person = matcher.match(candidate)
                try:
                    if row.person is None or row.person.guest:
                        merger.check_new(candidate, matcher.absent_namesakes(candidate))
                    merger.check_guest(row)
                    rows.append(row)
                except Refusal as refusal:
                    self._warnings.append(f"{printable(candidate.name)}: {refusal}")
        return rows

    def _name_those_left_alone(self, people: list[Person]) -> None:
        """At a first sync, a leaver whom version 0.1.0 imported looks like one added by hand."""
        self._warnings += [
            f"{person.name}: Is not on the list, and keeps their access until you suspend them"
            for person in people
            if can_enter(person) and not person.guest
        ]

    def _settle_shared_credentials(self, rows: list[Row]) -> None:
        """A lapsed member's row may still show the card or PIN that has gone to someone else."""
        credentials = self._api.store.credentials
        cards: set[str] = set()
        pins: set[str] = set()
        for row in sorted(rows, key=lambda row: row.lapsed):
            own = row.person and row.person.id
            with self._noting_problems(row.candidate):
                if row.lapsed:
                    row.cards = [
                        card
                        for card in row.cards
                        if card not in cards and credentials.card_holder(card) in (None, own)
                    ]
                    if row.pin in pins or set(_holders(self._api, row.hashes)) - {own}:
                        row.pin = row.hashes = None
                elif twice := cards.intersection(row.cards):
                    raise Refusal(Reason.CARD_TAKEN, f"Card {min(twice)} comes twice")
                elif row.pin in pins:
                    raise Refusal(Reason.PIN_TAKEN)
                cards.update(row.cards)
                pins.update([row.pin] if row.pin else [])

    def _take_from_leavers(self, rows: list[Row], leavers: dict[int, Person]) -> None:
        """Not from someone whom an admin suspended: the row may be theirs, under a new name."""
        if not leavers:
            return
        for row in rows:
            own = row.person and row.person.id
            for card in list(row.cards):
                holder = self._api.store.credentials.card_holder(card)
                if holder not in leavers or holder == own:
                    continue
                if "admin" in leavers[holder].suspended_by:
                    row.cards.remove(card)
                    row.warnings.append(_stays_with(f"Card {card}", leavers[holder]))
                else:
                    self._api.remove_card(holder, card)
            for holder in _holders(self._api, row.hashes):
                if holder not in leavers or holder == own:
                    continue
                if "admin" in leavers[holder].suspended_by:
                    row.pin = row.hashes = None
                    row.warnings.append(_stays_with("The PIN", leavers[holder]))
                else:
                    self._api.clear_pin(holder)

    def _plan(
        self, before: dict[int, Person], applied: dict[int, Row], absent: list[Person]
    ) -> SyncPlan:
        after = {person.id: person for person in self._api.people()}
        rows = sorted(applied.items(), key=lambda item: item[1].candidate.row or 0)
        listed = [
            compare(row.person, after[key], row.candidate.row, row.new_pin, self._zone)
            for key, row in rows
        ]
        left = [compare(person, after[person.id], None, False, self._zone) for person in absent]
        changes = [change for change in (*listed, *left) if change]
        changes.sort(key=lambda change: not change.gives_access)
        warnings = [f"{after[key].name}: {text}" for key, row in rows for text in row.warnings]
        theirs = (*applied, *(person.id for person in absent))
        members = [key for key in theirs if key in before and can_enter(before[key])]
        shut_out = sum(not can_enter(after[key]) for key in members)
        return SyncPlan(
            changes, listed.count(None), [], self._warnings + warnings, len(members), shut_out
        )

    def _faulty(self) -> SyncPlan:
        problems = sorted(self._problems, key=lambda problem: problem.row or 0)
        return SyncPlan([], 0, problems, [], 0, 0)

    @contextmanager
    def _noting_problems(self, candidate: Candidate) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except FacelatchError as error:
            reason = error.reason if isinstance(error, Refusal) else Reason.BAD_DETAILS
            name = printable(candidate.name)
            self._problems.append(Problem(name, candidate.row, reason, str(error)))


def confirmed(plan: SyncPlan, shut_out: int, expected: str | None) -> SyncPlan:
    """The plan as saved. Raises `SyncRefused` if it must not be."""
    if plan.problems:
        _, row, reason, message = plan.problems[0]
        raise SyncRefused(reason, f"Nothing was saved, because of row {row}: {message}", plan)
    if expected not in (None, plan.digest):
        message = "The list or the people have changed since the preview; look at it again"
        raise SyncRefused(Reason.STALE, message, plan)
    if plan.needs_confirmation and plan.shut_out > shut_out:
        message = f"{plan.caution}; confirm it with --shut-out {plan.shut_out}"
        raise SyncRefused(Reason.BAD_DETAILS, message, plan)
    return replace(plan, saved=True)


def _holders(api: Management, hashes: PinHashes | None) -> list[int]:
    return api.store.credentials.holders(hashes) if hashes else []


def _stays_with(credential: str, holder: Person) -> str:
    return f"{credential} stays with {holder.name}, whom an admin suspended; move it by hand"
