"""Settles what each column of a list means, and asks where that is not certain."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from facelatch.errors import FacelatchError
from facelatch.lists import vocabulary
from facelatch.lists.spreadsheet import Grid, without_text_mark
from facelatch.lists.vocabulary import BLANK, MEANINGS, NULLS, Meaning, means_no_end, plain_word
from facelatch.store.moments import is_day_first
from facelatch.store.names import folded, printable

#: An answer for each question, by the question's `key`.
Answers = Mapping[str, str]

_REPEATABLE = {"card", "groups", "photos", "from", "until", "active", "suspended", "ignore"}
_MOST_WORDS_ASKED = 12
_ENTRY_CHOICES = {"active": "They may enter", "suspended": "They are kept out"}
_CONSENT_CHOICES = {"yes": "They agreed", "no": "They did not agree"}
_ORDER_CHOICES = {"day-first": "The day is first", "month-first": "The month is first"}
_TWO_WAY_DATE = re.compile(r"\D*(0?[1-9]|1[0-2])[-/. ]+(?!0?\1\b)(0?[1-9]|1[0-2])[-/. ]+\d\d")
# A PIN must not be shown, and could be in any column that is not understood.
_PIN_LIKE = re.compile(r"\d(?: ?\d){5,}")


class Question(NamedTuple):
    """Something about a list that only its author knows."""

    #: A heading, or "heading: word" for one word in that column.
    key: str
    text: str
    #: Each possible answer, with what it means.
    choices: Mapping[str, str]
    #: Whether no row can be imported without the answer. Otherwise only some rows cannot.
    blocking: bool = True


@dataclass
class Column:
    #: Its heading, or where that is blank or comes twice, its place: "column 4".
    label: str
    #: One for each row; "" where it is blank.
    cells: list[str]
    meaning: Meaning | None = None
    #: For a column of answers: whether each `plain_word` in it lets them in, or is consent.
    words: dict[str, bool] = field(default_factory=dict)
    day_first: bool | None = None


def holds_for_any_layout(key: str) -> bool:
    """Whether an answer is about a heading, and not a column's place or a file's dates."""
    return not re.search(r"\bcolumn \d+(:|$)|: order$", key)


class Columns:
    def __init__(self, grid: Grid, answers: Answers) -> None:
        self._answers = {folded(key): answer for key, answer in answers.items()}
        self.questions: list[Question] = []
        #: The answers that this list needed.
        self.answered: dict[str, str] = {}
        self.all = self._read(grid)
        for column in self.all:
            if column.meaning in ("active", "suspended"):
                self._settle_standing(column)
            elif column.meaning in ("from", "until"):
                if column.meaning == "until":
                    endless = {c for c in set(column.cells) if means_no_end(c, column.label)}
                    column.cells = ["" if cell in endless else cell for cell in column.cells]
                self._settle_date_order(column)

    def meaning(self, *meanings: Meaning) -> list[Column]:
        return [column for column in self.all if column.meaning in meanings]

    def settle_consent(self) -> None:
        """Asks only about the words beside photos, since the others store no face."""
        photos = [column.cells for column in self.meaning("photos")]
        for column in self.meaning("consent"):
            for cell, *beside in zip(column.cells, *photos, strict=True):
                word = plain_word(cell)
                if not word or word in column.words:
                    continue
                agreed = vocabulary.consents(word)
                if agreed is None and any(beside):
                    text = f'Does "{cell[:40]}" under "{column.label}" mean that they agreed?'
                    key = f"{column.label}: {word}"
                    answer = self._ask(Question(key, text, _CONSENT_CHOICES, blocking=False))
                    agreed = None if answer is None else answer == "yes"
                if agreed is not None:
                    column.words[word] = agreed

    def _read(self, grid: Grid) -> list[Column]:
        counts = Counter(map(folded, grid.header))
        columns = []
        for index, heading in enumerate(grid.header):
            cells = [_cell(row, index) for row in grid.rows.values()]
            label = printable(" ".join(heading.split()))[:100]
            if not heading or counts[folded(heading)] > 1:
                label = f"{label} column {index + 1}".strip()
            if heading or any(cells):
                columns.append(Column(label, cells, self._meaning(label, heading, set(cells))))
        # Of several columns that claim to be the one name or PIN, none is taken on trust.
        claims = Counter(column.meaning for column in columns)
        for column in columns:
            contested = column.meaning not in _REPEATABLE and claims[column.meaning] > 1
            if column.meaning is None or (contested and column.label not in self.answered):
                column.meaning = None
                text = f'What does the column "{column.label}" mean? It holds {_samples(column)}.'
                self._ask(Question(column.label, text, cast(Answers, MEANINGS)))
        for meaning, count in Counter(column.meaning for column in columns).items():
            if meaning and meaning not in _REPEATABLE and count > 1:
                raise FacelatchError(f"Two columns are said to give the {meaning}; ignore one")
        return columns

    def _meaning(self, label: str, heading: str, cells: set[str]) -> Meaning | None:
        if answer := self._answer(label, cast(Answers, MEANINGS)):
            return cast(Meaning, answer)
        meaning = vocabulary.meaning_of(heading)
        if meaning is None and (cells <= {""} or vocabulary.is_harmless(heading, cells)):
            return "ignore"
        if meaning in ("active", "suspended") and len(_unknown(cells, meaning)) > _MOST_WORDS_ASKED:
            return None  # Dates, perhaps.
        return meaning

    def _settle_standing(self, column: Column) -> None:
        meaning = cast(Meaning, column.meaning)
        unknown = _unknown(set(column.cells), meaning)
        if len(unknown) > _MOST_WORDS_ASKED:
            raise FacelatchError(
                f'The column "{column.label}" holds more than yes and no; give it another meaning'
            )
        words = {plain_word(cell) for cell in set(column.cells)}
        for word in words - unknown - {""}:
            column.words[word] = bool(vocabulary.may_enter(word, meaning))
        for word in sorted(unknown):
            self._ask_standing(column, word, f'"{_masked(word)}"')
        if "" not in words or unknown - column.words.keys():
            return
        if meaning == "suspended":
            column.words[""] = True
        elif any(column.words.values()):
            column.words[""] = False  # Where those who may enter are marked, the rest may not.
        else:
            self._ask_standing(column, "", "a blank")

    def _ask_standing(self, column: Column, word: str, shown: str) -> None:
        text = f'What does {shown} under "{column.label}" mean?'
        if answer := self._ask(
            Question(f"{column.label}: {word or 'blank'}", text, _ENTRY_CHOICES)
        ):
            column.words[word] = answer == "active"

    def _settle_date_order(self, column: Column) -> None:
        cells = set(column.cells)
        column.day_first = is_day_first(cells)
        # A heading such as "End (MM/DD/YYYY)" counts as one more date.
        stated = re.sub(r"(?i)\bdd?\b", "31", column.label)
        stated = re.sub(r"(?i)\byy(yy)?\b", "2000", re.sub(r"(?i)\bmm?\b", "12", stated))
        if column.day_first is None:
            column.day_first = is_day_first([stated, *cells])
        example = min(filter(_TWO_WAY_DATE.match, cells), default=None)
        if column.day_first is None and example:
            text = f'In "{example[:40]}" under "{column.label}", is the day or the month first?'
            key = f"{column.label}: order"
            if answer := self._ask(Question(key, text, _ORDER_CHOICES, blocking=False)):
                column.day_first = answer == "day-first"

    def _ask(self, question: Question) -> str | None:
        """The answer if there is one. Otherwise the question is kept."""
        answer = self._answer(question.key, question.choices)
        has_room = question.blocking or len(self.questions) < _MOST_WORDS_ASKED
        if answer is None and has_room and question not in self.questions:
            self.questions.append(question)
        return answer

    def _answer(self, key: str, choices: Mapping[str, str]) -> str | None:
        if (answer := self._answers.get(folded(key))) is None:
            return None
        if answer not in choices:
            raise FacelatchError(f'"{key}" cannot mean {answer[:40]!r}; use {", ".join(choices)}')
        self.answered[key] = answer
        return answer


def _cell(row: list[str], index: int) -> str:
    if index >= len(row) or row[index].lower() in BLANK or row[index] in NULLS:
        return ""
    return without_text_mark(row[index])


def _unknown(cells: set[str], meaning: Meaning) -> set[str]:
    words = {plain_word(cell) for cell in cells} - {""}
    return {word for word in words if vocabulary.may_enter(word, meaning) is None}


def _samples(column: Column) -> str:
    distinct = list(dict.fromkeys(column.cells))[:3]
    return ", ".join(f'"{_masked(cell)}"' if cell else "blanks" for cell in distinct)


def _masked(cell: str) -> str:
    return printable(_PIN_LIKE.sub(lambda digits: "#" * len(digits[0]), cell)[:40])
