"""What lists last said of a person, by which an import tells their changes from an admin's."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from facelatch.store.person import Person


@dataclass
class Listed:
    #: They came from the list, so a sync suspends them once it lacks them.
    member: bool = False
    #: The list called them lapsed, so a later one without that column does not bring them back.
    lapsed: bool = False
    name: str | None = None
    cards: list[str] = field(default_factory=list)
    #: A short digest of the PIN's slow hash.
    pin: str | None = None
    #: Folded names.
    groups: list[str] = field(default_factory=list)
    #: The other keys of `Access`, as they are stored.
    values: dict[str, Any] = field(default_factory=dict)
    #: The cards, PINs, groups and values that a sync took away, which only a sync gives back.
    withdrawn: list[str] = field(default_factory=list)
    #: The cards and PINs that may be the ones an admin revoked before the journal began.
    doubted: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, person: Person) -> Self:
        """Replace its fields rather than change them, since they are shared with `person`."""
        return cls(**(person.listed or {}))

    def note_replaced(self, old: Iterable[str], new: Iterable[str]) -> None:
        self.withdrawn = sorted({*self.withdrawn, *old}.difference(new))
