"""The half of `facelatch.api.Facelatch` that needs no pictures: who may enter, how and when."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Unpack

from facelatch.enrolment.results import Mode
from facelatch.errors import FacelatchError, Refusal
from facelatch.reasons import Reason
from facelatch.store import Store
from facelatch.store.credentials import generate_pin
from facelatch.store.groups import Group, Schedule
from facelatch.store.hours import format_hours, parse_hours
from facelatch.store.moments import iso_moment
from facelatch.store.names import clean_name
from facelatch.store.person import Access, Consent, Person

#: A person's id, or their name in any letter case.
PersonRef = int | str


class Management:
    """Each change is saved together with its log entry, or not at all."""

    def __init__(self, store: Store, actor: str) -> None:
        self.store = store
        #: Whom the log names for each change.
        self.actor = actor

    def people(self, search: str = "") -> list[Person]:
        return self.store.people.all(search)

    def person(self, who: PersonRef) -> Person:
        return self.store.people.get(who)

    def add_person(
        self,
        name: str,
        *,
        pin: str | None = None,
        cards: Sequence[str] = (),
        **access: Unpack[Access],
    ) -> Person:
        """Add someone without a face."""
        hashes = None if pin is None else self.store.credentials.hash_pin(pin)
        with self.store.transaction():
            person = self.store.people.add(name)
            self._log("person_added", person)
            if access:
                self.set_access(person, **access)
            if hashes:
                self.store.credentials.set_pin(person, hashes)
                self._log("pin_set", person)
            for card in cards:
                self.add_card(person, card)
            return self.person(person)

    def enrolling(self, name: str, mode: Mode, **access: Unpack[Access]) -> Person | None:
        """Whom an enrolment would change; None for someone new. Raises if it could not be saved.

        It is quick, so call it before asking anyone to stand at the camera.
        """
        if mode != "new":
            person = self.person(name)
        elif taken := self.store.people.find(name):
            message = f"{taken.name} is already enrolled; use --add or --replace"
            raise Refusal(Reason.NAME_TAKEN, message)
        clean_name(name)
        if access:
            with self.store.rehearsal():
                key = self.store.people.add(name) if mode == "new" else person.id
                self.store.people.set_access(key, **access)
        return None if mode == "new" else person

    def rename(self, who: PersonRef, name: str) -> Person:
        with self._changing(who, "renamed") as person:
            self.store.people.rename(person.id, name)
            return self.person(person.id)

    def remove(self, who: PersonRef) -> Person:
        """Erase someone and destroy their key. Returns them as they were."""
        with self._changing(who, "removed") as person:
            self.store.people.remove(person.id)
            return person

    def set_access(self, who: PersonRef, **access: Unpack[Access]) -> Person:
        """Change ways in, schedule, groups, guest pass or suspension."""
        event = "access_changed"
        if access.keys() == {"suspended"}:
            event = "suspended" if access["suspended"] else "resumed"
        with self.store.transaction():
            person = self.person(who).id
            self.store.people.set_access(person, **access)
            self._log(event, person, _describe(access) if event == "access_changed" else None)
            return self.person(person)

    def set_pin(self, who: PersonRef, pin: str | None = None) -> str:
        """Set a PIN, or with None a random one. Returns it: it cannot be read again."""
        pin = generate_pin() if pin is None else pin
        hashes = self.store.credentials.hash_pin(pin)
        with self._changing(who, "pin_set") as person:
            self.store.credentials.set_pin(person.id, hashes)
        return pin

    def clear_pin(self, who: PersonRef) -> None:
        with self._changing(who, "pin_cleared") as person:
            self.store.credentials.clear_pin(person.id)

    def add_card(self, who: PersonRef, card: str) -> str:
        """Returns the card as it is stored: "facility:number"."""
        with self._changing(who, "card_added") as person:
            return self.store.credentials.add_card(person.id, card)

    def remove_card(self, who: PersonRef, card: str) -> None:
        with self._changing(who, "card_removed") as person:
            self.store.credentials.remove_card(person.id, card)

    def record_consent(self, who: PersonRef, note: str) -> None:
        """Replace the record of how someone agreed to their face being stored."""
        with self._changing(who, "consent_recorded") as person:
            if not person.looks:
                raise FacelatchError(f"No face is stored for {person.name}")
            self.store.faces.set_consent(person.id, Consent.now(self.actor, note))

    def erase_face(self, who: PersonRef) -> None:
        """Withdraw consent: the face and its key go, while the PIN and cards stay."""
        with self._changing(who, "face_erased") as person:
            self.store.faces.erase(person.id)

    def schedules(self) -> list[Schedule]:
        return self.store.schedules.all()

    def set_schedule(self, name: str, hours: str) -> None:
        """Make or change a schedule, from text such as "Mon-Fri 08:00-18:00; Sat 22:00-02:00"."""
        windows = parse_hours(hours)
        with self.store.transaction():
            self.store.schedules.set(name, windows)
            self._log("schedule_set", detail=f"{clean_name(name)}: {format_hours(windows)}")

    def remove_schedule(self, name: str) -> None:
        with self.store.transaction():
            self.store.schedules.remove(name)
            self._log("schedule_removed", detail=name)

    def groups(self) -> list[Group]:
        return self.store.groups.all()

    def set_group(self, name: str, schedule: str | None = None) -> None:
        """Make a group, or change its schedule."""
        with self.store.transaction():
            self.store.groups.set(name, schedule)
            self._log("group_set", detail=f"{clean_name(name)}: {schedule or 'no schedule'}")

    def remove_group(self, name: str) -> None:
        with self.store.transaction():
            self.store.groups.remove(name)
            self._log("group_removed", detail=name)

    @contextmanager
    def _changing(self, who: PersonRef, event: str) -> Iterator[Person]:
        with self.store.transaction():
            person = self.person(who)
            yield person
            self._log(event, person.id)

    def _log(self, event: str, person: int | None = None, detail: str | None = None) -> None:
        self.store.log.record(event, self.actor, person, detail)


def _describe(access: Access) -> str:
    def words(key: str, value: object) -> str:
        if key.startswith("valid") and isinstance(value, int | float):
            return iso_moment(value)
        if isinstance(value, list | tuple):
            return ", ".join(value) or "none"
        return "none" if value is None else str(value)

    return "; ".join(f"{key.replace('_', ' ')}: {words(key, v)}" for key, v in access.items())
