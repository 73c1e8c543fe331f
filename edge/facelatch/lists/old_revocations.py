"""Revocations from before the journal, of which the log has only the kind and the person."""

from typing import Literal

from facelatch.store import Store
from facelatch.store.log import LogFilter
from facelatch.store.person import Person

Kind = Literal["card", "pin", "face"]

_EVENTS: dict[Kind, str] = {"card": "card_removed", "pin": "pin_cleared", "face": "face_erased"}


def lost_unknown(store: Store, person: Person, kind: Kind) -> bool:
    """Whether an admin took a card, PIN or face from them, and it is not known which one."""

    def logged(event: str) -> int:
        return len(store.log.search(LogFilter(person_id=person.id, events=[event]), limit=2))

    if any(field.startswith(kind) for field in store.journal.about(person.uid)):
        return False
    return bool(logged(_EVENTS[kind])) or (kind == "pin" and logged("pin_set") > 1)
