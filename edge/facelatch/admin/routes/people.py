"""People, their PINs and cards, and when and how each may enter."""

from functools import lru_cache
from typing import Annotated, cast

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, StrictFloat

from facelatch.admin.routes.forms import Body, Id, Text
from facelatch.admin.state import Api, check_still_waiting
from facelatch.api import Access, Facelatch, Person
from facelatch.core.rights import Way
from facelatch.door.client import DoorClient
from facelatch.errors import FacelatchError
from facelatch.settings import load_settings
from facelatch.store.hours import format_hours
from facelatch.store.moments import parse_moment

CARD_SECONDS = 30
CARD_TURN_SECONDS = 0.5

# Most people share a few schedules.
_hours_text = lru_cache(256)(format_hours)

router = APIRouter(tags=["people"], prefix="/people")

Moment = Annotated[
    StrictFloat | Text | None,
    Field(description="Seconds since 1970, or ISO 8601 door time."),
]


class ConsentRecord(BaseModel):
    time: float
    by: str
    note: str


class Member(BaseModel):
    id: int
    name: str
    created: float
    entry: list[Way] | None = Field(description="Null leaves it to the door's rules.")
    schedule: str | None
    groups: list[str]
    hours: str | None = Field(description="From the schedule or the groups. Null is any time.")
    valid_from: float | None
    valid_until: float | None
    suspended: bool
    has_pin: bool
    cards: list[str]
    looks: int
    consent: ConsentRecord | None

    @classmethod
    def of(cls, person: Person) -> "Member":
        hours = None if person.hours is None else _hours_text(person.hours)
        consent = person.consent and person.consent._asdict()
        return cls.model_validate(vars(person) | {"hours": hours, "consent": consent})


class AccessChange(Body):
    """What is left out stays as it is; null clears."""

    entry: Annotated[list[Way], Field(min_length=1)] | None = None
    schedule: Text | None = None
    groups: list[Text] = Field([])
    valid_from: Moment = None
    valid_until: Moment = None
    suspended: bool = False

    def access(self, api: Facelatch) -> Access:
        changes = self.model_dump(exclude_unset=True, include=set(AccessChange.model_fields))
        for key in ("valid_from", "valid_until"):
            if isinstance(changes.get(key), str):
                changes[key] = parse_moment(changes[key], api.zone(), end=key == "valid_until")
        return cast(Access, changes)


class NewPerson(AccessChange):
    name: Text
    pin: Text | None = None
    cards: list[Text] = Field([])


class PersonChange(AccessChange):
    name: Text = ""


class Pin(Body):
    pin: Text | None = Field(None, description="Null makes a random one.")


class Card(Body):
    card: Text | None = Field(None, description="Null waits for one at the door's reader.")


@router.get("")
def list_people(api: Api, search: Text = "") -> list[Member]:
    return [Member.of(person) for person in api.people(search)]


@router.post("", status_code=201)
def add_person(new: NewPerson, api: Api) -> Member:
    """Someone without a face, which can be added afterwards."""
    access = cast(Access, {key: v for key, v in new.access(api).items() if v is not None})
    return Member.of(api.add_person(new.name, pin=new.pin, cards=new.cards, **access))


@router.get("/{person_id}")
def get_person(person_id: Id, api: Api) -> Member:
    return Member.of(api.person(person_id))


@router.patch("/{person_id}")
def change_person(person_id: Id, change: PersonChange, api: Api) -> Member:
    """Rename, suspend, or set ways in, schedule, groups or a guest pass."""
    access = change.access(api)
    with api.store.transaction():
        if "name" in change.model_fields_set:
            api.rename(person_id, change.name)
        if access:
            api.set_access(person_id, **access)
        return Member.of(api.person(person_id))


@router.delete("/{person_id}", status_code=204)
def erase_person(person_id: Id, api: Api) -> None:
    """Erase their name, face, PIN and cards for good."""
    api.remove(person_id)


@router.delete("/{person_id}/face", status_code=204)
def erase_face(person_id: Id, api: Api) -> None:
    api.erase_face(person_id)


@router.put("/{person_id}/pin")
def set_pin(person_id: Id, pin: Pin, api: Api) -> Pin:
    """The answer is the last place where the PIN can be read."""
    return Pin(pin=api.set_pin(person_id, pin.pin))


@router.delete("/{person_id}/pin", status_code=204)
def clear_pin(person_id: Id, api: Api) -> None:
    api.clear_pin(person_id)


@router.post("/{person_id}/cards", status_code=201)
def add_card(person_id: Id, card: Card, api: Api, request: Request) -> Card:
    person = api.person(person_id)
    return Card(card=api.add_card(person.id, card.card or _presented_card(api, request)))


@router.delete("/{person_id}/cards/{card}", status_code=204)
def remove_card(person_id: Id, card: Text, api: Api) -> None:
    api.remove_card(person_id, card)


def _presented_card(api: Facelatch, request: Request) -> str:
    if load_settings(api.home).io.wiegand_d0 is None:
        raise FacelatchError("This door has no card reader set up")
    # In short turns, so that the reader opens the door again as soon as the admin has left.
    for _ in range(round(CARD_SECONDS / CARD_TURN_SECONDS)):
        card = DoorClient(api.home).capture_card(CARD_TURN_SECONDS)
        check_still_waiting(request)
        if card:
            return card
    raise FacelatchError(f"No card was held to the reader in {CARD_SECONDS} seconds; try again")
