"""Reads a spreadsheet of people."""

import re
from collections.abc import Collection
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from facelatch.errors import FacelatchError
from facelatch.lists.candidate import Candidate
from facelatch.lists.columns import Answers, Column, Columns, Question, holds_for_any_layout
from facelatch.lists.spreadsheet import read_grid
from facelatch.lists.vocabulary import (
    Meaning,
    has_warning_remark,
    heads_barred_people,
    meaning_of,
    plain_word,
    yes_or_no,
)
from facelatch.store.moments import parse_cell
from facelatch.store.names import folded
from facelatch.store.person import Access

_TOTAL = re.compile(
    r"(grand |sub)?totals?( members)?:? ?\d*|\d+ (records|rows|members)", re.IGNORECASE
)
_FAILED_FORMULA = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_EXPECTED = 'it needs a column headed "name"'
_MOST_ITEMS = 100
#: The columns whose blank cells a sync acts on, with their names in `Candidate.blank`.
_CAN_BE_BLANK: dict[Meaning, str] = {
    "card": "cards",
    "pin": "pin",
    "groups": "groups",
    "schedule": "schedule",
    "entry": "entry",
    "from": "valid_from",
    "until": "valid_until",
    "consent": "consent",
}


class Sheet(NamedTuple):
    #: While a blocking question is open, each has it as their `problem`.
    candidates: list[Candidate]
    #: The headings of columns that have no bearing on the door.
    ignored: list[str]
    questions: list[Question]
    #: The answers that were used, by their questions' keys.
    answers: Answers
    #: Sentences about how the file was read.
    warnings: list[str]
    header: list[str]


class Remembered(NamedTuple):
    """The answers given about earlier lists, and the header of the latest."""

    answers: Answers
    header: list[str]

    def about(self, header: list[str] | None) -> dict[str, str]:
        same = header == self.header
        return {folded(k): v for k, v in self.answers.items() if same or holds_for_any_layout(k)}


def read_sheet(
    data: bytes,
    photos: Path | None,
    zone: tzinfo | None,
    answers: Answers | None = None,
    groups: Collection[str] = (),
    remembered: Remembered | None = None,
) -> Sheet:
    """Photos are named relative to `photos`; if that is None, their column is ignored.

    `groups` are the names that exist, which may themselves hold a comma.
    """
    given = {folded(key): answer for key, answer in (answers or {}).items()}
    remembered = remembered or Remembered({}, [])
    known = remembered.about(None) | given

    def field_of(heading: str) -> str | None:
        return (known.get(folded(heading)) if known else None) or meaning_of(heading)

    grid = read_grid(data, field_of, _EXPECTED)
    if not grid.rows:
        raise FacelatchError("The file has nobody below its header")
    for number, cells in grid.rows.items():
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and heads_barred_people(filled[0]):
            raise FacelatchError(
                f'Row {number} starts a section, "{filled[0]}"; give those rows a status instead'
            )
    columns = Columns(grid, remembered.about(grid.header) | given)
    if photos is None:
        for column in columns.meaning("photos"):
            column.meaning = "ignore"
    columns.settle_consent()
    blocking = next((question for question in columns.questions if question.blocking), None)
    if not (blocking or columns.meaning("name", "first_name", "last_name")):
        raise FacelatchError(f"The file has no names; {_EXPECTED}")
    reader = _RowReader(columns, photos or Path(), zone, groups)
    candidates = [
        Candidate(reader.name(index), row=number, problem=f"Answer first: {blocking.text}")
        if blocking
        else reader.candidate(index, number, overflows=any(cells[len(grid.header) :]))
        for index, (number, cells) in enumerate(grid.rows.items())
    ]
    ignored = [column.label for column in columns.meaning("ignore")]
    return Sheet(
        candidates, ignored, columns.questions, columns.answered, grid.warnings, grid.header
    )


class _RowReader:
    """Makes a candidate of the cells at one index in each column."""

    def __init__(
        self, columns: Columns, folder: Path, zone: tzinfo | None, groups: Collection[str]
    ) -> None:
        self._columns: dict[Meaning, list[Column]] = {}
        for column in columns.all:
            if column.meaning and column.meaning != "ignore":
                self._columns.setdefault(column.meaning, []).append(column)
        if not any(any(column.cells) for column in columns.meaning("consent")):
            self._columns.pop("consent", None)  # Unused, so a blank in it says nothing.
        self._standing = columns.meaning("active", "suspended")
        self._folder = folder
        self._zone = zone
        self._groups = set(map(folded, groups))

    def name(self, index: int) -> str:
        whole, family = self._cell("name", index), self._cell("last_name", index)
        given = self._cell("first_name", index)
        if whole and given and not family and given not in whole:
            return f"{given} {whole}"  # "Name" holds the surname.
        if whole and (given or family in whole):
            return whole
        return f"{whole or given} {family}".strip()

    def candidate(self, index: int, number: int, overflows: bool) -> Candidate:
        name, member_id = self.name(index), _whole(self._cell("member_id", index)) or None
        # Kept even if the row is refused, so that a lapsed member is still suspended.
        standing = Access()
        try:
            if overflows:
                raise FacelatchError("The row has more cells than the header; check its separators")
            if self._standing:
                words = (c.words[plain_word(c.cells[index])] for c in self._standing)
                standing["suspended"] = not all(words)
            self._check_cells(index, name)
            photos = [
                self._folder / path.replace("\\", "/") for path in self._items("photos", index)
            ]
            consent, declined = self._consent(index, bool(photos))
            return Candidate(
                name,
                photos,
                self._access(index) | standing,
                _whole(self._cell("pin", index)) or None,
                [_whole(card) for card in self._items("card", index)],
                consent,
                row=number,
                member_id=member_id,
                blank=frozenset(
                    key
                    for meaning, key in _CAN_BE_BLANK.items()
                    if meaning in self._columns and not self._cell(meaning, index)
                ),
                declined=declined,
            )
        except FacelatchError as error:
            problem = str(error)
            return Candidate(
                name, access=standing, row=number, problem=problem, member_id=member_id
            )

    def _check_cells(self, index: int, name: str) -> None:
        if not name:
            raise FacelatchError("The row has no name; fill it in, or delete the row")
        if _TOTAL.fullmatch(name):
            raise FacelatchError("The row looks like a total, not a person; delete it")
        if has_warning_remark(name):
            raise FacelatchError("The name has a remark that may bar them; use a status column")
        for meaning in self._columns:
            cell = self._cell(meaning, index)
            if _FAILED_FORMULA.fullmatch(cell):
                raise FacelatchError(f"A cell holds {cell}; mend its formula")
            if _ROUNDED.fullmatch(cell):
                raise FacelatchError("A number has been rounded; format its column as text")

    def _consent(self, index: int, has_photos: bool) -> tuple[str | None, bool]:
        """How they agreed, and whether they declined."""
        if not (cell := self._cell("consent", index)):
            return None, False
        agreed = self._columns["consent"][0].words.get(plain_word(cell))
        if has_photos and agreed is None:
            raise FacelatchError(f'{cell[:40]!r} does not say that they agreed; add "agreed" to it')
        if has_photos and not agreed:
            raise FacelatchError("There are photos but no consent; clear one or change the other")
        return cell, agreed is False

    def _access(self, index: int) -> Access:
        access = Access()
        if entry := self._cell("entry", index):
            access["entry"] = [entry]
        if schedule := self._cell("schedule", index):
            access["schedule"] = schedule
        if groups := self._group_names(index):
            access["groups"] = groups
        # Where several columns give a limit, all of them hold.
        if starts := self._moments("from", index):
            access["valid_from"] = max(starts)
        if ends := self._moments("until", index):
            access["valid_until"] = min(ends)
        if "any_time" in self._columns:
            word = plain_word(self._cell("any_time", index)) or "no"
            if (any_time := yes_or_no(word)) is None:
                raise FacelatchError(f"{word[:40]!r} is neither yes nor no")
            access["any_time"] = any_time
        if uses := _whole(self._cell("uses", index)):
            if not re.fullmatch("[0-9]{1,6}", uses):
                raise FacelatchError(f"{uses[:40]!r} is not a number of uses")
            access["uses_left"] = int(uses)
        return access

    def _group_names(self, index: int) -> list[str]:
        names = []
        for item in self._items("groups", index, whole=self._groups):
            names += [item] if folded(item) in self._groups else item.split(",")
        return [name.strip() for name in names if name.strip()]

    def _moments(self, meaning: Meaning, index: int) -> list[float]:
        return [
            parse_cell(column.cells[index], self._zone, meaning == "until", column.day_first)
            for column in self._columns.get(meaning, ())
            if column.cells[index]
        ]

    def _cell(self, meaning: Meaning, index: int) -> str:
        columns = self._columns.get(meaning, ())
        return ";".join(column.cells[index] for column in columns if column.cells[index])

    def _items(self, meaning: Meaning, index: int, whole: Collection[str] = ()) -> list[str]:
        text = self._cell(meaning, index)
        if whole and folded(text) in whole:
            return [text]
        items = [item.strip() for item in re.split("[;|\n]", text) if item.strip()]
        if len(items) > _MOST_ITEMS:
            raise FacelatchError(f"A cell lists over {_MOST_ITEMS} things; shorten it")
        return items


def _whole(number: str) -> str:
    """Without the ".0" and the thousands marks that a column of numbers can gain."""
    if quoted := re.fullmatch(r'="(.*)"', number):  # How exports keep leading zeros for Excel.
        return quoted[1]
    if re.fullmatch(r"[0-9]{1,3}([,.'\s][0-9]{3}){2,}", number):
        return re.sub(r"\D", "", number)
    return re.sub(r"^([0-9]+)[.,]00?$", r"\1", number)
