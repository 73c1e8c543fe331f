"""Reads a spreadsheet of people."""

import re
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from facelatch.enrolment.results import Candidate
from facelatch.errors import FacelatchError
from facelatch.lists.spreadsheet import Row, read_table
from facelatch.store.moments import parse_moment
from facelatch.store.person import Access

_SPELLINGS = {
    "name": "name fullname person member membername",
    "first_name": "firstname givenname forename",
    "last_name": "lastname familyname surname",
    "photos": "photo photos picture pictures image images folder",
    "pin": "pin pincode pinnumber",
    "cards": "card cards cardnumber cardno cardid badge fob",
    "groups": "group groups",
    "schedule": "schedule hours",
    "entry": "entry ways waysin method entrymethod",
    "valid_from": "from validfrom start starts startdate",
    "valid_until": "until validuntil validto to end ends enddate expires expiry expirydate "
    "expiration expirationdate",
    "suspended": "suspended",
    "active": "active enabled status",
    "consent": "consent",
}
_HEADINGS = {word: field for field, words in _SPELLINGS.items() for word in words.split()}
_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}
_BLANK = {"", "-", "\u2013", "\u2014", "n/a"}
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_FAILED_FORMULA = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_EXPECTED = 'it needs a column headed "name"'


class Sheet(NamedTuple):
    candidates: list[Candidate]
    #: The headings of columns that were not understood.
    ignored: list[str]


def read_sheet(data: bytes, photos: Path | None, zone: tzinfo | None) -> Sheet:
    """Photos are named relative to `photos`; if that is None, their column is ignored."""
    headings = {word: field for word, field in _HEADINGS.items() if photos or field != "photos"}
    table = read_table(data, headings, _EXPECTED)
    if not table.rows:
        raise FacelatchError("The file has nobody below its header")
    if not any(row.cells.keys() & {"name", "first_name", "last_name"} for row in table.rows):
        raise FacelatchError(f"The file has no names; {_EXPECTED}")
    return Sheet([_candidate(row, photos or Path(), zone) for row in table.rows], table.ignored)


def _candidate(row: Row, folder: Path, zone: tzinfo | None) -> Candidate:
    # The apostrophe is how spreadsheets mark digits as text.
    cells = {
        field: re.sub(r"^'(?=[\d=+@-])", "", text)
        for field, text in row.cells.items()
        if text.lower() not in _BLANK
    }
    given = cells.get("name") or cells.get("first_name", "")
    family = cells.get("last_name", "")
    name = given if "name" in cells and given.endswith(family) else f"{given} {family}".strip()
    try:
        _check_shape(row, name)
        photos = [folder / path.replace("\\", "/") for path in _items(cells.get("photos"), ";|\n")]
        if photos and cells.get("consent", "").lower() in _NO:
            raise FacelatchError("There are photos but no consent; clear one or change the other")
        cards = [_whole(card) for card in _items(cells.get("cards"), ";|\n")]
        pin = _whole(cells["pin"]) if "pin" in cells else None
        access = _access(cells, zone)
    except FacelatchError as error:
        return Candidate(name, row=row.number, problem=str(error))
    return Candidate(name, photos, access, pin, cards, cells.get("consent"), row=row.number)


def _check_shape(row: Row, name: str) -> None:
    if row.overflows:
        raise FacelatchError("The row has more cells than the header; check its separators")
    if _TOTAL.fullmatch(name):
        raise FacelatchError("The row looks like a total, not a person; delete it")
    if failed := next(filter(_FAILED_FORMULA.fullmatch, row.cells.values()), None):
        raise FacelatchError(f"A cell holds {failed}; mend its formula")


def _access(cells: dict[str, str], zone: tzinfo | None) -> Access:
    access = Access()
    if "entry" in cells:
        access["entry"] = [cells["entry"]]
    if "schedule" in cells:
        access["schedule"] = cells["schedule"]
    if "groups" in cells:
        access["groups"] = _items(cells["groups"], ",;|\n")
    if "valid_from" in cells:
        access["valid_from"] = parse_moment(cells["valid_from"], zone)
    if "valid_until" in cells:
        access["valid_until"] = parse_moment(cells["valid_until"], zone, end=True)
    stopped = [
        _answer(cells[field], yes, no) == (field == "suspended")
        for field, yes, no in (
            ("suspended", {"suspended"}, set()),
            ("active", {"active"}, {"inactive", "suspended"}),
        )
        if field in cells
    ]
    if stopped:
        access["suspended"] = any(stopped)
    return access


def _answer(text: str, yes: set[str], no: set[str]) -> bool:
    if text.lower() not in _YES | _NO | yes | no:
        raise FacelatchError(f"{text[:40]!r} is neither yes nor no")
    return text.lower() in _YES | yes


def _items(text: str | None, separators: str) -> list[str]:
    return [item.strip() for item in re.split(f"[{separators}]", text or "") if item.strip()]


def _whole(number: str) -> str:
    """Without the ".0" and the thousands marks that a column of numbers can gain."""
    if re.fullmatch(r"[0-9]{1,3}([,.'\s][0-9]{3}){2,}", number):
        return re.sub(r"\D", "", number)
    return re.sub(r"^([0-9]+)\.00?$", r"\1", number)
