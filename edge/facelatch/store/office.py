"""This home's place in a site: which door it is, and whether an office keeps its people."""

from typing import NamedTuple

from facelatch.errors import FacelatchError
from facelatch.store.database import Database
from facelatch.store.records import Records


class Office(NamedTuple):
    #: This door's name, as groups give it; None if it is in no site.
    door: str | None = None
    #: Whether another home, the office, is the only one to change people, groups and hours.
    follows: bool = False
    #: Where an admin finds the office.
    where: str = ""


class FollowsOffice(FacelatchError):
    def __init__(self, office: Office) -> None:
        place = f"the office ({office.where})" if office.where else "the office"
        super().__init__(f"This door takes its people from an office; make the change at {place}")


class OfficeRecord:
    def __init__(self, database: Database) -> None:
        self._records = Records(database, "store")

    def get(self) -> Office:
        return Office(*self._records.get("office", ()))

    def set(self, office: Office) -> None:
        self._records.set("office", office)
