"""Asks the store whose a face, card or PIN is. Nothing is cached, so a change applies at once."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from facelatch.core.claims import FRESH_SECONDS, Claim
from facelatch.core.machine import Machine
from facelatch.core.rights import Hours, Member
from facelatch.door.loop import Loop
from facelatch.door.storage import Storage, StoreWorker
from facelatch.door.unknown_cards import UnknownCards
from facelatch.hardware.readers.formats import typed_digits
from facelatch.hardware.readers.reader import Reading
from facelatch.reasons import Reason
from facelatch.store import Store
from facelatch.store.cards import facility_of
from facelatch.store.database import NotFound
from facelatch.store.person import Person

MOST_WAITING = 32
SURVEY_SECONDS = 2.0


class Survey(NamedTuple):
    """What the door reads from the store now and then, whether or not anyone comes."""

    following: bool
    unlocked_hours: Hours | None
    trouble: str | None


class Lookups:
    """Claims reach the machine in the order in which they came."""

    def __init__(self, storage: Storage, loop: Loop, machine: Machine) -> None:
        #: The name of the schedule in which a keyholder's entry holds the door unlocked.
        self.unlocked_schedule = ""
        self.unknown_cards = UnknownCards()
        self._storage = storage
        self._machine = machine
        self._worker = StoreWorker("lookups", storage.store, loop)
        #: Apart, since a write may have to wait, and nobody else should wait behind it.
        self._spender = StoreWorker("uses", storage.store, loop)
        self._replacements = 0
        self._survey_at = -math.inf
        self._store_trouble: str | None = None

    @property
    def pending(self) -> bool:
        return bool(self._worker.backlog or self._spender.backlog)

    @property
    def trouble(self) -> str | None:
        return self._worker.trouble or self._store_trouble

    def store_was_replaced(self) -> bool:
        """True once for each time. Until it is asked, claims are refused as stale."""
        before, self._replacements = self._replacements, self._storage.replacements
        return before != self._replacements

    def tick(self) -> None:
        if not self._worker.backlog and time.monotonic() >= self._survey_at:
            self._survey_at = time.monotonic() + SURVEY_SECONDS
            forget_hours = partial(self._machine.set_unlocked_hours, None)
            self._worker.do(partial(_survey, self.unlocked_schedule), self._surveyed, forget_hours)

    def identify_face(self, claim: Claim, person: int | None) -> None:
        """Each of these leaves the claim's holder as it is, if it is nobody's."""
        self._identify(claim, lambda store: _with_face(store, claim, person))

    def identify_pin(self, pin: str, seen: float) -> None:
        claim = Claim("pin", seen, Reason.WRONG_PIN, counts=True)
        self._identify(claim, lambda store: _held(store, claim, store.credentials.pin_holder(pin)))

    def identify_card(self, reading: Reading, seen: float) -> None:
        claim = Claim("card", seen, Reason.UNKNOWN_CARD, facility=facility_of(reading.value))
        self._identify(claim, partial(self._with_card, claim, reading))

    def spend_use(self, member: Member, then: Callable[[Reason | None], None]) -> None:
        spend = partial(_spend_use, member.id, time.monotonic())
        self._spender.do(spend, then, partial(then, Reason.ERROR))

    def close(self) -> None:
        self._worker.close()
        self._spender.close()

    def _identify(self, claim: Claim, look_up: Callable[[Store], Claim]) -> None:
        refuse = partial(self._machine.present, replace(claim, holder=Reason.ERROR, counts=False))
        if self._worker.backlog >= MOST_WAITING:
            self._machine.announce("denied", Reason.ERROR)
        else:
            self._worker.do(look_up, partial(self._deliver, self._replacements), refuse)

    def _deliver(self, replacements: int, claim: Claim) -> None:
        if replacements != self._storage.replacements:
            claim = replace(claim, holder=Reason.STALE, counts=False)
        self._machine.present(claim)

    def _with_card(self, claim: Claim, reading: Reading, store: Store) -> Claim:
        card = reading.value
        if (holder := store.credentials.card_holder(card)) is not None:
            self.unknown_cards.forget(card)
            return _held(store, claim, holder)
        # Keypads that send a whole PIN look just like cards, and a PIN must not be shown.
        is_pin = bool(reading.data) and store.credentials.pin_holder(typed_digits(reading.data))
        guessed = self.unknown_cards.note(card, time.time(), shown=not is_pin)
        detail = f"It came as {reading.bits} bits" if reading.bits else None
        if is_pin:
            detail = f"It was a whole PIN; set pin_bits = {reading.bits} under [reader]"
        return replace(claim, counts=guessed, detail=detail)

    def _surveyed(self, survey: Survey) -> None:
        self._machine.set_following(survey.following)
        self._machine.set_unlocked_hours(survey.unlocked_hours)
        self._store_trouble = survey.trouble


def _spend_use(person: int, asked: float, store: Store) -> Reason | None:
    with store.transaction():
        # After a wait for another writer the door would refuse, and the use would be lost.
        if time.monotonic() - asked > FRESH_SECONDS / 2:
            return Reason.STALE
        return None if store.people.spend_use(person) else Reason.PASS_USED_UP


def _held(store: Store, claim: Claim, person: int | None) -> Claim:
    found = None if person is None else store.people.find(person)
    return replace(claim, holder=found or claim.holder)


def _with_face(store: Store, claim: Claim, person: int | None) -> Claim:
    """Vision may have matched a face that was erased during the visit."""
    held = _held(store, claim, person)
    return held if isinstance(held.holder, Person) and has_face(held.holder) else claim


def has_face(person: Person) -> bool:
    return person.looks > 0


def _survey(schedule: str, store: Store) -> Survey:
    hours = None
    with suppress(NotFound):
        hours = store.schedules.hours(schedule) if schedule else None
    return Survey(store.office.get().follows, hours, store.trouble())
