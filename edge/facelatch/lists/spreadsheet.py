"""CSV as spreadsheets save it and open it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from itertools import islice
from typing import NamedTuple

from facelatch.errors import FacelatchError
from facelatch.store.log import Entry
from facelatch.store.moments import iso_moment

MAX_BYTES = 5 * 2**20
MAX_ROWS = 20_000
LOG_COLUMNS = ("id", "time", "event", "person", "person_id", "reason", "text", "actor", "detail")

_SEPARATORS = ",;\t|"
_TITLE_LINES = 30
# Also after a semicolon, where a spreadsheet set to that separator starts a new cell.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')


class Row(NamedTuple):
    #: As a spreadsheet numbers it.
    number: int
    #: Stripped text, by the field that each heading stands for.
    cells: dict[str, str]
    #: Whether there is text beyond the last heading, as an unquoted separator leaves.
    overflows: bool


class Table(NamedTuple):
    rows: list[Row]
    #: Headings that stand for no field.
    ignored: list[str]


def read_table(
    data: bytes, headings: Mapping[str, str], expected: str, most_rows: int = MAX_ROWS
) -> Table:
    """The rows below the header, which may have title lines above it.

    `headings` gives the field for each heading, in lower-case letters and digits alone.
    `expected` says in words what the header needs. The limit on bytes grows with `most_rows`.
    """
    text = _decode(data, MAX_BYTES * most_rows // MAX_ROWS)
    best = max(
        (
            (len({headings.get(_plain(cell)) for cell in cells} - {None}), -index, separator)
            for separator in _SEPARATORS
            for index, cells in enumerate(islice(_reader(text, separator), _TITLE_LINES))
        ),
        key=lambda found: found[:2],
        default=(0, 0, ","),
    )
    matched, start, separator = best[0], -best[1], best[2]
    if not matched:
        raise FacelatchError(f"The file has no header row; {expected}")
    body = islice(_reader(text, separator, strict=True), start, None)
    header = next(body)
    fields = [headings.get(_plain(cell)) for cell in header]
    if twice := next((f for f in fields if f and fields.count(f) > 1), None):
        raise FacelatchError(f"Two columns give the {twice.replace('_', ' ')}; remove one")
    found = (
        Row(
            number,
            {field: cell for field, cell in zip(fields, cells, strict=False) if field},
            any(cells[len(header) :]),
        )
        for number, cells in enumerate(body, start + 2)
        if any(cells) and cells != header
    )
    if len(rows := list(islice(found, most_rows + 1))) > most_rows:
        raise FacelatchError(f"The file has over {most_rows:,} rows; split it")
    return Table(rows, [cell for cell in header if cell and _plain(cell) not in headings])


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """A CSV file, a piece at a time. Pass what users typed through `as_text` first."""
    # Without the mark, Excel reads UTF-8 as the local code page.
    yield "\ufeff".encode() + _lines([header])
    remaining = iter(rows)
    while batch := list(islice(remaining, 2000)):
        yield _lines(batch)


def log_csv(entries: Iterable[Entry], zone: tzinfo | None = None) -> Iterator[bytes]:
    """Log entries as CSV. Times carry their offset, and are in `zone` or else the system's."""

    def row(e: Entry) -> Sequence[object]:
        when = iso_moment(e.time, zone)
        person, actor, detail = as_text(e.person), as_text(e.actor), as_text(e.detail)
        return e.id, when, e.event, person, e.person_id, e.reason, e.text, actor, detail

    return csv_chunks(LOG_COLUMNS, map(row, entries))


def as_text(cell: str | None) -> str | None:
    """What users typed, made safe for `csv_chunks`: a spreadsheet shows it and runs nothing."""
    return cell and _FORMULA.sub(r"\1'", cell)


def _lines(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue().encode()


def _decode(data: bytes, most_bytes: int) -> str:
    if len(data) > most_bytes:
        raise FacelatchError(f"The file is larger than {most_bytes >> 20} MB; split it")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FacelatchError('The file is not UTF-8 text; save it as "CSV UTF-8"') from error


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield [cell.strip() for cell in cells]
    except csv.Error as error:
        if strict:
            message = f"Line {reader.line_num} is not CSV: {error}; check its quotation marks"
            raise FacelatchError(message) from error


def _plain(heading: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", heading.casefold())
