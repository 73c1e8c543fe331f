"""What every change by an admin shares: one transaction, one log entry, and who may make it."""

import copy
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import Enum
from typing import Self

from facelatch.store import Store
from facelatch.store.database import Stale
from facelatch.store.office import FollowsOffice, Office
from facelatch.store.person import Person

#: A person's id, their name in any letter case, or "#" and their member id.
PersonRef = int | str


class Keep(Enum):
    """The default of an argument that leaves things as they are, where None would clear them."""

    KEEP = "keep"


KEEP = Keep.KEEP


class Changes:
    def __init__(self, store: Store, actor: str) -> None:
        self.store = store
        #: Whom the log names for each change.
        self.actor = actor
        #: Whether what is taken away is a revocation, which no import may undo.
        self.revokes = True

    def acting_as(self, actor: str) -> Self:
        """The same store and loaded models, under another name in the log. It costs nothing."""
        other = copy.copy(self)
        other.actor = actor
        return other

    def for_list(self) -> Self:
        """The same, for a membership list: a later list may give back what it takes away."""
        other = copy.copy(self)
        other.revokes = False
        return other

    def transaction(self) -> AbstractContextManager[object]:
        """All that this thread changes inside the block is saved together, or not at all."""
        return self.store.transaction()

    def person(self, who: PersonRef) -> Person:
        return self.store.people.get(who)

    @contextmanager
    def unchanged(self, who: PersonRef, version: int | None) -> Iterator[Person]:
        """A transaction that raises `Stale` unless the person has this version, if one is given."""
        with self.transaction():
            person = self.person(who)
            if version not in (None, person.version):
                raise Stale(person.name)
            yield person

    def office(self) -> Office:
        return self.store.office.get()

    def check_editable(self) -> None:
        """Raises `FollowsOffice` at a door whose people, groups and hours come from an office."""
        if (office := self.office()).follows:
            raise FollowsOffice(office)

    @contextmanager
    def _editing(self) -> Iterator[None]:
        with self.transaction():
            self.check_editable()
            yield

    @contextmanager
    def _changing(self, who: PersonRef, event: str) -> Iterator[Person]:
        with self._editing():
            person = self.person(who)
            yield person
            self._log(event, person.id)

    def _log(self, event: str, person: int | None = None, detail: str | None = None) -> None:
        self.store.record(event, self.actor, person, detail)
        if person and self.revokes:
            self.store.people.link_name(person)
