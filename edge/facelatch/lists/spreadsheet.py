"""Tables as spreadsheets save them and open them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from itertools import islice
from typing import NamedTuple

from facelatch.errors import FacelatchError
from facelatch.store.log import Entry
from facelatch.store.moments import format_moment, iso_moment

MAX_BYTES = 5 * 2**20
MAX_ROWS = 20_000
MAX_COLUMNS = 200
MAX_CELL = 10_000
LOG_COLUMNS = (
    "id", "time", "event", "person", "person_id", "reason", "text", "actor", "detail", "door",
    "iso_time",
)  # fmt: skip

_SEPARATORS = ",;\t|"
_TITLE_LINES = 30
_LONGEST_HEADING = 200
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Given a free choice, the library takes most short Western lists for Central European ones.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Also after a semicolon, where a spreadsheet set to that separator starts a new cell.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_TEXT_MARK = re.compile(r"""(^|;)'(?=[\s"]*[\d=+\-@\uff1d\uff0b\uff0d\uff20])""")
# Remarks in brackets that leave a heading's meaning as it is, unlike "Card (lost)".
_FORMAT_REMARK = re.compile(
    r"\((optional|required|text|number|if any|y(es)? ?/ ?no?|[dmy/. -]+|[\d -]+ digits)\)"
)


class Grid(NamedTuple):
    """A table's stripped text, before its columns have meanings."""

    header: list[str]
    #: Each row below the header that is not blank, by the number that a spreadsheet shows.
    rows: dict[int, list[str]]
    #: Sentences about how the file was read.
    warnings: list[str]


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


def read_grid(
    data: bytes, field_of: Callable[[str], str | None], expected: str, most_rows: int = MAX_ROWS
) -> Grid:
    """A CSV or .xlsx file. Its header is the early line with the most headings that have a field.

    `expected` says in words what the header needs. The limit on bytes grows with `most_rows`.
    """

    def header_in(lines: Iterable[list[str]]) -> tuple[int, int]:
        """The count of fields, and minus the line's index, so that the best is the greatest."""
        best, width = (0, 0), 0
        for index, cells in enumerate(islice(lines, _TITLE_LINES)):
            filled = [cell for cell in cells[:MAX_COLUMNS] if cell]
            fields = len(set(map(field_of, filled)) - {None})
            # A title is narrower than the header. A row that says "Member, Active" is no wider.
            if fields > best[0] and len(filled) > width:
                best, width = (fields, -index), len(filled)
        return best

    if len(data) > (most_bytes := MAX_BYTES * most_rows // MAX_ROWS):
        raise FacelatchError(f"The file is larger than {most_bytes >> 20} MB; split it")
    if data.startswith(_OLD_EXCEL):
        raise FacelatchError("The workbook is an old or locked kind; save it as .xlsx or CSV")
    lines: Iterable[list[str]]
    if data.startswith(_ZIP):
        from facelatch.lists.workbook import read_workbook

        lines, other_sheets = read_workbook(data)
        warnings = [f'The sheet "{name}" is not read, only the first' for name in other_sheets]
        fields, start = header_in(lines)
    else:
        text, warnings = _decode(data)
        headers = {separator: header_in(_reader(text, separator)) for separator in _SEPARATORS}
        separator = max(headers, key=headers.__getitem__)
        (fields, start), lines = headers[separator], _reader(text, separator, strict=True)
    if not fields:
        raise FacelatchError(f"The file has no header row; {expected}")
    body = map(_bounded, islice(enumerate(lines, 1), -start, None))
    _, header = next(body)
    filled = ((number, cells) for number, cells in body if any(cells) and cells != header)
    if len(rows := dict(islice(filled, most_rows + 1))) > most_rows:
        raise FacelatchError(f"The file has over {most_rows:,} rows; split it")
    return Grid(header, rows, warnings)


def read_table(
    data: bytes, headings: Mapping[str, str], expected: str, most_rows: int = MAX_ROWS
) -> Table:
    """Like `read_grid`, where `headings` gives the field for each `plain_heading`."""

    def field_of(heading: str) -> str | None:
        return headings.get(plain_heading(heading))

    header, rows, _ = read_grid(data, field_of, expected, most_rows)
    fields = [field_of(heading) for heading in header]
    if twice := next((f for f in fields if f and fields.count(f) > 1), None):
        raise FacelatchError(f"Two columns give the {twice.replace('_', ' ')}; remove one")
    found = [
        Row(
            number,
            {field: cell for field, cell in zip(fields, cells, strict=False) if field},
            any(cells[len(header) :]),
        )
        for number, cells in rows.items()
    ]
    return Table(found, [heading for heading in header if heading and not field_of(heading)])


def plain_heading(heading: str) -> str:
    """In lower-case letters and digits alone: "Card # (optional)" gives "cardnumber"."""
    text = unicodedata.normalize("NFKC", heading[:_LONGEST_HEADING]).casefold()
    return re.sub(r"[\W_]", "", _FORMAT_REMARK.sub("", text).replace("#", "number"))


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """A CSV file, a piece at a time. Pass what users typed through `as_text` first."""
    # Without the mark, Excel reads UTF-8 as the local code page.
    yield "\ufeff".encode() + _lines([header])
    remaining = iter(rows)
    while batch := list(islice(remaining, 2000)):
        yield _lines(batch)


def log_csv(entries: Iterable[Entry], zone: tzinfo | None = None) -> Iterator[bytes]:
    """Log entries as CSV, with times in `zone` or else the system's.

    Spreadsheets take a time with an offset for text, so only `iso_time` has one.
    """

    def row(e: Entry) -> Sequence[object]:
        local, exact = format_moment(e.time, zone, seconds=True), iso_moment(e.time, zone)
        person, actor, detail = as_text(e.person), as_text(e.actor), as_text(e.detail)
        what = e.event, person, e.person_id, e.reason, e.text
        return e.id, local, *what, actor, detail, as_text(e.door), exact

    return csv_chunks(LOG_COLUMNS, map(row, entries))


def as_text(cell: str | None) -> str | None:
    """What users typed, made safe for `csv_chunks`: a spreadsheet shows it and runs nothing."""
    return cell and _FORMULA.sub(r"\1'", cell)


def without_text_mark(cell: str) -> str:
    """Without the apostrophe by which `as_text` and spreadsheets mark a cell as text."""
    return _TEXT_MARK.sub(r"\1", cell) if "'" in cell else cell


def _lines(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue().encode()


def _decode(data: bytes) -> tuple[str, list[str]]:
    """The text, and a warning if its encoding is a guess."""
    from charset_normalizer import from_bytes

    advice = 'save it as "CSV UTF-8" or .xlsx'
    match = from_bytes(data, threshold=1.0, cp_isolation=_ENCODINGS).best()
    if match is None or "\0" in str(match):
        raise FacelatchError(f"The file is not text that can be read; {advice}")
    text = str(match).lstrip("\ufeff")
    if match.encoding == "cp1252" and not text.isascii():
        return text, [f"The file is read as Western European text; if names look wrong, {advice}"]
    return text, []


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


def _bounded(line: tuple[int, list[str]]) -> tuple[int, list[str]]:
    number, cells = line
    if any(cells[MAX_COLUMNS:]):
        raise FacelatchError(f"Row {number} has over {MAX_COLUMNS} cells; remove some columns")
    if max(map(len, cells), default=0) > MAX_CELL:
        raise FacelatchError(f"Row {number} has a cell of over {MAX_CELL:,} characters; shorten it")
    return number, cells[:MAX_COLUMNS]
