"""Passes: PINs for guests and couriers."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelatch.admin import keepers
from facelatch.admin.accounts import Role
from facelatch.admin.routes.forms import Body, Moment, Text, parse_limit
from facelatch.admin.state import Api, CurrentCaller, Shared
from facelatch.store.names import clean_name

router = APIRouter(tags=["people"])


class NewPass(Body):
    name: Text
    until: Moment
    start: Moment = None
    uses: int | None = Field(None, description="How many times it opens. Null is no limit.")
    pin_alone: bool = Field(False, description="It opens even a two-factor door alone.")


class Pass(BaseModel):
    person_id: int
    name: str
    pin: str = Field(description="Shown this once.")


@router.post("/passes", status_code=201)
def issue_pass(new: NewPass, api: Api, shared: Shared, caller: CurrentCaller) -> Pass:
    """Replaces any pass that a guest of that name has. A member's name is refused."""
    name, zone = clean_name(new.name), api.zone()
    until = parse_limit(new.until, zone, end=True)
    if caller.admin.role is Role.KEEPER:
        keepers.check_pass(api, shared.accounts.admins(), name, until, new.pin_alone)
    guest, pin = api.issue_pass(
        name,
        valid_from=parse_limit(new.start, zone, end=False),
        valid_until=until,
        uses_left=new.uses,
        pin_alone=new.pin_alone,
    )
    return Pass(person_id=guest.id, name=guest.name, pin=pin)
