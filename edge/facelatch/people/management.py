"""The part of `facelatch.api.Facelatch` that needs no pictures: who may enter, how and when."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack

from facelatch.errors import FacelatchError, Refusal
from facelatch.people.changes import PersonRef
from facelatch.people.hours import GroupsAndSchedules
from facelatch.people.reports import Reports
from facelatch.reasons import Reason
from facelatch.store.credentials import generate_pin
from facelatch.store.database import NotFound
from facelatch.store.faces import LearntLook
from facelatch.store.moments import iso_moment
from facelatch.store.names import clean_name, folded
from facelatch.store.person import Access, Consent, Person

__all__ = ["Management", "Mode", "PersonRef"]

#: Whether an enrolment is of someone new, adds to someone's face, or replaces it.
Mode = Literal["new", "add", "replace"]


class Management(GroupsAndSchedules, Reports):
    """Each change is saved together with its log entry, or not at all."""

    def people(self, search: str = "", group: str | None = None) -> list[Person]:
        """`search` is part of a name, with or without accents, or a member id or card number."""
        return self.store.people.all(search, group)

    def find_person(self, who: PersonRef) -> Person | None:
        return self.store.people.find(who)

    def add_person(
        self,
        name: str,
        *,
        pin: str | None = None,
        cards: Sequence[str] = (),
        **access: Unpack[Access],
    ) -> Person:
        """Add someone without a face. With no hours or doors, they get every door at any time."""
        self.check_editable()
        hashes = None if pin is None else self.store.credentials.hash_pin(pin)
        with self._editing():
            person = self.store.people.add(name, revoke=self.revokes, **access)
            self._log("person_added", person)
            if access:
                self._log("access_changed", person, _describe(access))
            if hashes:
                self.store.credentials.set_pin(person, hashes)
                self._log("pin_set", person)
            for card in cards:
                self.store.credentials.add_card(person, card)
                self._log("card_added", person)
            return self.person(person)

    def issue_pass(
        self, name: str, *, cards: Sequence[str] = (), **access: Unpack[Access]
    ) -> tuple[Person, str]:
        """Give a guest a new PIN until `valid_until`. It replaces any pass that they have."""
        until = access.get("valid_until")
        if until is None:
            raise FacelatchError("A pass needs an end; say until when it works")
        if until <= time.time():
            raise FacelatchError("That pass would have ended already; check the date and the clock")
        if access.get("uses_left") == 0:
            raise FacelatchError("A pass needs at least one use")
        self.check_editable()
        pin = generate_pin()
        hashes = self.store.credentials.hash_pin(pin)
        with self._editing():
            access["guest"] = True
            if guest := self._guest_named(name):
                fresh = Access(valid_from=None, uses_left=None, pin_alone=False)
                self.set_access(guest.id, **(fresh | access))
            else:
                # A pass is no decision to have an erased namesake back.
                guest = self.for_list().add_person(name, **access)
            for card in set(guest.cards):  # One that was lent with the last pass.
                self.for_list().remove_card(guest.id, card)
            for card in cards:
                self.add_card(guest.id, card)
            self.store.credentials.set_pin(guest.id, hashes)
            self._log("pin_set", guest.id)
            guest = self.person(guest.id)
            if not cards:
                self.check_pin_opens(guest)
        return guest, pin

    def enrolling(self, name: str, mode: Mode, **access: Unpack[Access]) -> Person | None:
        """Whom an enrolment would change; None for someone new. Raises if it could not be saved.

        It is quick, so call it before asking anyone to stand at the camera.
        """
        self.check_editable()
        people = self.store.people
        if mode != "new":
            person = self.person(name)
            if access:
                with self.store.rehearsal():
                    people.set_access(person.id, **access)
            return person
        if not access.get("member_id") and (taken := people.named(name)):
            message = f"{taken[0].name} is already enrolled; use --add or --replace"
            raise Refusal(Reason.NAME_TAKEN, message)
        clean_name(name)
        if access:
            with self.store.rehearsal():
                people.add(name, **access)
        return None

    def rename(self, who: PersonRef, name: str) -> Person:
        with self._changing(who, "renamed") as person:
            self.store.people.rename(person.id, name)
            return self.person(person.id)

    def remove(self, who: PersonRef) -> Person:
        """Erase someone and destroy their key. Returns them as they were."""
        with self._changing(who, "removed") as person:
            self.store.people.remove(person.id, self.revokes)
            self.store.destroy_unused_keys()
            return person

    def set_access(
        self, who: PersonRef, *, version: int | None = None, **access: Unpack[Access]
    ) -> Person:
        """Change what `Access` names. With `version`, a stale save raises `Stale`."""
        event = "access_changed"
        if access.keys() == {"suspended"}:
            event = "suspended" if access["suspended"] else "resumed"
        with self._editing(), self.unchanged(who, version) as person:
            self.store.people.set_access(person.id, revoke=self.revokes, **access)
            self._log(event, person.id, _describe(access) if event == "access_changed" else None)
            return self.person(person.id)

    def update_person(
        self,
        who: PersonRef,
        *,
        name: str | None = None,
        version: int | None = None,
        **access: Unpack[Access],
    ) -> Person:
        """`rename` and `set_access` as one change."""
        with self.unchanged(who, version) as person:
            if access:
                self.set_access(person.id, **access)
            if name not in (None, person.name):
                self.rename(person.id, str(name))
            return self.person(person.id)

    def join_group(self, group: str, people: Iterable[PersonRef]) -> list[Person]:
        with self._editing():
            members = [self.person(who) for who in people]
            return [self.set_access(one.id, groups=[*one.groups, group]) for one in members]

    def leave_group(self, group: str, people: Iterable[PersonRef]) -> list[Person]:
        with self._editing():
            self.store.groups.id_of(group)
            members = [self.person(who) for who in people]
            return [
                self.set_access(
                    one.id, groups=[g for g in one.groups if folded(g) != folded(group)]
                )
                for one in members
            ]

    def bar(self, who: PersonRef, on: bool = True) -> Person:
        """Keep someone out of this door alone, whatever its office says, or stop doing so."""
        with self.transaction():
            person = self.person(who).id
            self.store.people.set_barred(person, on)
            self._log("barred_here" if on else "bar_lifted", person)
            return self.person(person)

    def set_lapsed(self, who: PersonRef, on: bool) -> None:
        """Start or end the membership list's suspension. An admin's is apart from it."""
        with self._changing(who, "suspended_by_list" if on else "resumed_by_list") as person:
            self.store.people.set_lapsed(person.id, on)

    def set_listed(self, who: PersonRef, listed: dict[str, Any] | None) -> None:
        """Remember what the membership list last said of someone."""
        with self._editing():
            self.store.people.set_listed(self.person(who).id, listed)

    def set_pin(self, who: PersonRef, pin: str | None = None) -> str:
        """Set a PIN, or with None a random one. Returns it: it cannot be read again."""
        self.check_editable()
        pin = generate_pin() if pin is None else pin
        hashes = self.store.credentials.hash_pin(pin)
        with self._changing(who, "pin_set") as person:
            self.store.credentials.set_pin(person.id, hashes, self.revokes)
        return pin

    def clear_pin(self, who: PersonRef) -> None:
        with self._changing(who, "pin_cleared") as person:
            self.store.credentials.clear_pin(person.id, self.revokes)

    def add_card(self, who: PersonRef, card: str) -> str:
        """Returns the card as it is stored: "facility:number"."""
        with self._changing(who, "card_added") as person:
            return self.store.credentials.add_card(person.id, card)

    def remove_card(self, who: PersonRef, card: str) -> None:
        with self._changing(who, "card_removed") as person:
            self.store.credentials.remove_card(person.id, card, self.revokes)

    def record_consent(self, who: PersonRef, note: str) -> None:
        """Replace the record of how someone agreed to their face being stored."""
        with self._changing(who, "consent_recorded") as person:
            if not person.looks:
                raise FacelatchError(f"No face is stored for {person.name}")
            self.store.faces.set_consent(person.id, Consent.now(self.actor, note))

    def erase_face(self, who: PersonRef) -> None:
        """Withdraw consent: the face and its key go, while the PIN and cards stay."""
        with self._changing(who, "face_erased") as person:
            self.store.faces.erase(person.id, self.revokes)
            self.store.destroy_unused_keys()

    def learnt_looks(self, who: PersonRef) -> list[LearntLook]:
        """The views of their face that this door has added from their visits, oldest first."""
        return self.store.faces.learnt(self.person(who).id)

    def forget_looks(self, who: PersonRef, look: int | None = None) -> int:
        """Delete one learnt look by its id, or all of theirs. Returns how many there were."""
        with self.transaction():
            person = self.person(who)
            count = self.store.faces.forget_learnt(person.id, look and min(abs(look), 2**62))
            if look is not None and not count:
                raise NotFound(f"{person.name} has no learnt look of that number")
            self._log("looks_forgotten", person.id, f"Looks: {count}")
        return count

    def _guest_named(self, name: str) -> Person | None:
        for person in self.store.people.named(name):
            if not person.guest:
                message = f"{person.name} is enrolled, and not a guest; give the pass another name"
                raise Refusal(Reason.NAME_TAKEN, message)
            if person.suspended:
                raise Refusal(Reason.SUSPENDED, f"{person.name} is suspended; resume them first")
            return person
        return None


def _describe(access: Mapping[str, object]) -> str:
    def words(key: str, value: object) -> str:
        if key.startswith("valid") and isinstance(value, int | float):
            return iso_moment(value)
        if isinstance(value, list | tuple):
            return ", ".join(value) or "none"
        if key == "member_id" and value:
            return "set"  # The log must name nobody once they have been erased.
        return "none" if value is None else str(value)

    return "; ".join(f"{key.replace('_', ' ')}: {words(key, v)}" for key, v in access.items())
