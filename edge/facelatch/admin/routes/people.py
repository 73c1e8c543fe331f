"""People, their PINs and cards, and when and how each may enter."""

from functools import lru_cache
from typing import Annotated, Literal, cast

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from starlette.responses import StreamingResponse

from facelatch.admin.routes.forms import (
    Body,
    Id,
    JpegResponse,
    Moment,
    Text,
    Version,
    download,
    parse_limit,
)
from facelatch.admin.state import Api, check_still_waiting
from facelatch.api import Access, Facelatch, NotFound, Person
from facelatch.core.rights import Way
from facelatch.door.client import DoorClient
from facelatch.door.feed import status_of
from facelatch.errors import FacelatchError
from facelatch.ipc.status import Status, UnknownCard
from facelatch.people.personal_data import picture_of
from facelatch.people.standing import Standing, State
from facelatch.settings import Settings, load_settings
from facelatch.store.grants import Granted
from facelatch.store.hours import format_hours

CARD_SECONDS = 30
CARD_TURN_SECONDS = 0.5

# Most people share a few schedules.
_hours_text = lru_cache(256)(format_hours)

router = APIRouter(tags=["people"])


class ConsentRecord(BaseModel):
    time: float
    by: str
    note: str


class PersonStanding(BaseModel):
    can_enter: bool | None = Field(description="Null if they may, but no door is running here.")
    code: str
    words: str
    next_opening: float | None


class Member(BaseModel):
    id: int
    name: str
    member_id: str | None
    version: int
    created: float
    guest: bool
    standing: PersonStanding = Field(description="Whether they can get in now.")
    entry: list[Way] | None = Field(description="Null leaves it to the door's rules.")
    granted: Granted = Field(description="Where their doors and hours come from.")
    any_time: bool = Field(description="Whether they are granted every door at any time.")
    doors: list[str] | None = Field(description="Null is every door.")
    schedule: str | None
    groups: list[str]
    hours: str | None = Field(description="At this door. Null is any time, and empty is never.")
    valid_from: float | None
    valid_until: float | None
    uses_left: int | None
    suspended: bool
    suspended_by: list[str]
    pin_alone: bool
    skip_challenge: bool
    keyholder: bool
    unlock_seconds: float | None
    answer_seconds: float | None
    has_pin: bool
    cards: list[str]
    looks: int
    learnt_looks: int
    consent: ConsentRecord | None

    @classmethod
    def of(cls, person: Person, standing: Standing) -> "Member":
        shown = {
            "standing": standing._asdict(),
            "any_time": person.any_time,
            "hours": None if person.hours is None else _hours_text(person.hours),
            "consent": person.consent and person.consent._asdict(),
        }
        return cls.model_validate(vars(person) | shown)


class PeopleQuery(Body):
    search: Text = Field("", description="Part of a name, or a member id or card number.")
    group: Text = ""
    state: State | Literal[""] = ""

    def find(self, api: Facelatch) -> list[Person]:
        people = api.people(self.search, self.group or None)
        return api.people_in_state(self.state, people) if self.state else people


class AccessChange(Body):
    """What is left out stays as it is; null clears."""

    entry: Annotated[list[Way], Field(min_length=1)] | None = None
    any_time: bool = Field(False, description="Grant every door at any time, or take that away.")
    group_hours: bool = Field(
        False, description="Grant what their groups give, even if it is more."
    )
    schedule: Text | None = None
    groups: list[Text] = Field([])
    valid_from: Moment = None
    valid_until: Moment = None
    uses_left: int | None = None
    suspended: bool = False
    pin_alone: bool = Field(False, description="Their PIN opens even a two-factor door alone.")
    skip_challenge: bool = Field(False, description="With a card or PIN, they need not turn.")
    keyholder: bool = False
    unlock_seconds: float | None = None
    answer_seconds: float | None = None
    member_id: Text | None = None

    def access(self, api: Facelatch) -> Access:
        changes = self.model_dump(exclude_unset=True, include=set(AccessChange.model_fields))
        for key in changes.keys() & {"valid_from", "valid_until"}:
            changes[key] = parse_limit(changes[key], api.zone(), end=key == "valid_until")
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


class Bar(Body):
    on: bool


class Look(BaseModel):
    id: int
    time: float


def member(person: Person, api: Facelatch) -> Member:
    return Member.of(person, api.standing(person))


@router.get("/people")
def list_people(api: Api, query: Annotated[PeopleQuery, Query()]) -> list[Member]:
    people = query.find(api)
    return list(map(Member.of, people, api.standings(people)))


@router.get("/people.csv", response_class=StreamingResponse)
def export_people(api: Api, query: Annotated[PeopleQuery, Query()]) -> StreamingResponse:
    """A list that can be imported again."""
    return download(api.people_csv(query.find(api)), "people", "csv", "text/csv")


@router.post("/people", status_code=201)
def add_person(new: NewPerson, api: Api) -> Member:
    """Someone without a face. With no hours or doors, they are granted every door at any time."""
    access = cast(Access, {key: v for key, v in new.access(api).items() if v is not None})
    return member(api.add_person(new.name, pin=new.pin, cards=new.cards, **access), api)


@router.get("/people/{person_id}")
def get_person(person_id: Id, api: Api) -> Member:
    return member(api.person(person_id), api)


@router.patch("/people/{person_id}")
def change_person(person_id: Id, change: PersonChange, api: Api, version: Version) -> Member:
    """Rename, suspend, or change how and when they may enter."""
    name = change.name if "name" in change.model_fields_set else None
    return member(
        api.update_person(person_id, name=name, version=version, **change.access(api)), api
    )


@router.put("/people/{person_id}/barred")
def bar_person(person_id: Id, bar: Bar, api: Api, version: Version) -> Member:
    """Keep them out of this door alone, whatever its office says."""
    with api.unchanged(person_id, version):
        person = api.bar(person_id, bar.on)
    return member(person, api)


@router.get("/people/{person_id}/export", response_class=StreamingResponse)
def export_person(person_id: Id, api: Api) -> StreamingResponse:
    """A zip file of all that is held on them, with their pictures and log entries."""
    data = api.export_person(person_id)
    return download(iter([data]), f"person-{person_id}", "zip", "application/zip")


@router.get("/people/{person_id}/looks")
def list_learnt_looks(person_id: Id, api: Api) -> list[Look]:
    """The views of their face that the door has learnt from their visits."""
    return [Look(id=look.id, time=look.time) for look in api.learnt_looks(person_id)]


@router.get("/people/{person_id}/looks/{look_id}", response_class=JpegResponse)
def get_learnt_look(person_id: Id, look_id: Id, api: Api) -> JpegResponse:
    for look in api.learnt_looks(person_id):
        if look.id == look_id:
            return JpegResponse(picture_of(look.crop))
    raise NotFound("There is no such learnt look")


@router.delete("/people/{person_id}/looks/{look_id}", status_code=204)
def forget_learnt_look(person_id: Id, look_id: Id, api: Api) -> None:
    api.forget_looks(person_id, look_id)


@router.delete("/people/{person_id}", status_code=204)
def erase_person(person_id: Id, api: Api) -> None:
    """Erase their name, face, PIN and cards for good."""
    api.remove(person_id)


@router.delete("/people/{person_id}/face", status_code=204)
def erase_face(person_id: Id, api: Api) -> None:
    api.erase_face(person_id)


@router.put("/people/{person_id}/pin")
def set_pin(person_id: Id, pin: Pin, api: Api, version: Version) -> Pin:
    """The answer is the last place where the PIN can be read."""
    with api.unchanged(person_id, version):
        return Pin(pin=api.set_pin(person_id, pin.pin))


@router.delete("/people/{person_id}/pin", status_code=204)
def clear_pin(person_id: Id, api: Api) -> None:
    api.clear_pin(person_id)


@router.post("/people/{person_id}/cards", status_code=201)
def add_card(person_id: Id, card: Card, api: Api, request: Request) -> Card:
    person = api.person(person_id)
    return Card(card=api.add_card(person.id, card.card or _presented_card(api, request)))


@router.delete("/people/{person_id}/cards/{card}", status_code=204)
def remove_card(person_id: Id, card: Text, api: Api) -> None:
    api.remove_card(person_id, card)


def has_reader(settings: Settings, status: Status | None) -> bool:
    """At a simulated lock, `facelatch present` is the reader."""
    fitted = settings.io.wiegand_d0 is not None or bool(settings.reader.osdp_port)
    return fitted or bool(status and status.simulated)


def unknown_cards(status: Status | None, api: Facelatch) -> list[UnknownCard]:
    """Of the last few cards that the door did not know, those that are still nobody's."""
    latest = status.unknown_cards[:3] if status else []
    return [seen for seen in latest if not api.people(seen.card)]


def _presented_card(api: Facelatch, request: Request) -> str:
    if not has_reader(load_settings(api.home), status_of(api.home)):
        raise FacelatchError("This door has no card reader set up")
    # In short turns, so that the reader opens the door again as soon as the admin has left.
    for _ in range(round(CARD_SECONDS / CARD_TURN_SECONDS)):
        card = DoorClient(api.home).capture_card(CARD_TURN_SECONDS)
        check_still_waiting(request)
        if card:
            return card
    raise FacelatchError(f"No card was held to the reader in {CARD_SECONDS} seconds; try again")
