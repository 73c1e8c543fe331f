"""The limits on a door keeper's passes, which keep a pass from becoming a membership."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo

from starlette.exceptions import HTTPException

from facelatch.admin.accounts import Admin, Role
from facelatch.admin.wording import day
from facelatch.api import Facelatch, LogFilter
from facelatch.store.moments import parse_moment
from facelatch.store.names import folded

LONGEST_PASS_DAYS = 7


def last_pass_day(zone: tzinfo | None) -> date:
    """The last day on which a pass that a keeper issues now may work."""
    return datetime.now(zone).date() + timedelta(LONGEST_PASS_DAYS)


def check_pass(
    api: Facelatch, admins: Iterable[Admin], name: str, until: float | None, pin_alone: bool
) -> None:
    """Raises unless a keeper may issue this pass."""
    if pin_alone:
        raise HTTPException(403, "Only an admin can let a pass open the door alone")
    last = last_pass_day(api.zone())
    if until is not None and until > parse_moment(last.isoformat(), api.zone(), end=True):
        raise HTTPException(
            403, f"A door keeper's pass must end by {day(last)}; ask an admin for a longer one"
        )
    keepers = {admin.name for admin in admins if admin.role is Role.KEEPER}
    for person in api.people(name):
        if folded(person.name) != folded(name):
            continue
        # A new pass would undo an admin's limits, or prolong what else an admin gave the guest.
        latest = api.log(LogFilter(person_id=person.id, kind="changes"), limit=1)
        if not latest or latest[0].actor not in keepers:
            raise HTTPException(
                409, "Only an admin can issue a pass in that name; ask one, or use another name"
            )
